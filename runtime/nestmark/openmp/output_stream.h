// Writes an array that is too large for the caches without reading it first. Results gather in a small buffer, at the
// same place within a cache line as in memory, and whole lines leave it by streaming stores.
#pragma once

#include "vector.h"

enum { NM_LONGEST_RUN_BYTES = 1024 };

typedef struct nm_output_stream {
  _Alignas(NM_LINE_BYTES) char held[NM_LONGEST_RUN_BYTES + 2 * NM_LINE_BYTES];
  char *next;         // where the byte at `end` belongs
  int64_t begin, end; // of what is held
} nm_output_stream;

NM_INLINE void nm_open_streams(nm_output_stream *streams, int count) {
  for (int s = 0; s < count; s++) {
    streams[s].next = NULL;
    streams[s].begin = streams[s].end = 0;
  }
}

// Keeps only the line that is not full yet.
NM_INLINE void nm_drain_stream(nm_output_stream *stream) {
  const int64_t end = stream->end, full = end & -NM_LINE_BYTES;
  if (!full)
    return;
  int64_t at = stream->begin;
  char *const next = stream->next;
  if (at) { // the start of this line is another's
    memcpy(next - (end - at), stream->held + at, NM_LINE_BYTES - at);
    at = NM_LINE_BYTES;
  }
  for (; at < full; at += NM_LINE_BYTES)
    nm_store_lines(next - (end - at), stream->held + at, NM_LINE_BYTES, true);
  if (end > full)
    nm_store_lines(stream->held, stream->held + full, NM_LINE_BYTES, false);
  stream->begin = 0;
  stream->end = end - full;
}

// Another thread may read the results only after nm_stream_fence.
static inline void nm_close_streams(nm_output_stream *streams, int count) {
  for (nm_output_stream *stream = streams; stream < streams + count; stream++) {
    nm_drain_stream(stream);
    if (stream->end > stream->begin)
      memcpy(stream->next - (stream->end - stream->begin), stream->held + stream->begin, stream->end - stream->begin);
  }
}

// Where to put a run of bytes that belong at `to`. All of them must be written before the next call.
NM_INLINE void *nm_stream_run(nm_output_stream *stream, void *to, int64_t bytes) {
  if (to != stream->next) {
    nm_close_streams(stream, 1);
    stream->begin = stream->end = (int64_t)((uintptr_t)to % NM_LINE_BYTES);
  } else if (stream->end + bytes > NM_LONGEST_RUN_BYTES + NM_LINE_BYTES) {
    nm_drain_stream(stream);
  }
  void *const run = stream->held + stream->end;
  stream->next = (char *)to + bytes;
  stream->end += bytes;
  return run;
}
