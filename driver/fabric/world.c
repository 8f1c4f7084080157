// Only the timed collectives block, since they are tuned apart from the non-blocking ones.
#include "driver/fabric/world.h"

#include "driver/fabric/rank.h"

#include <mpi.h>
#include <nestmark/indices.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PAYLOAD_TAG, RECEIPT_TAG, SWAP_TAG, ROLL_TAG };

// The messages of a stream that are under way at once, as in the benchmarks of Intel and OSU. With more, the library
// runs out of its ready buffers and requests.
enum { WINDOW = 64 };

static int own_rank, rank_count;

static void require(int status) {
  char text[MPI_MAX_ERROR_STRING] = "";
  int length;
  nm_error error;
  if (status == MPI_SUCCESS)
    return;
  MPI_Error_string(status, text, &length);
  nm_fail(&error, "MPI: %s", text);
  nm_rank_fail(&error);
}

static void await(MPI_Request *request) {
  for (int is_done = 0;; nm_rank_poll()) {
    require(MPI_Test(request, &is_done, MPI_STATUS_IGNORE));
    if (is_done)
      return;
  }
}

// They mostly end in order, so polling the last one is enough, and cheaper than polling all.
static void await_all(MPI_Request *requests, int count) {
  MPI_Status unused[2 * WINDOW]; // gcc takes MPICH's MPI_STATUSES_IGNORE for an empty array
  await(&requests[count - 1]);
  for (int is_done = 0;; nm_rank_poll()) {
    require(MPI_Testall(count, requests, &is_done, unused));
    if (is_done)
      return;
  }
}

static MPI_Request start_send(const void *from, int64_t words, int peer, int tag) {
  MPI_Request request;
  require(MPI_Isend(from, (int)words, MPI_UINT32_T, peer, tag, MPI_COMM_WORLD, &request));
  return request;
}

static MPI_Request start_receive(void *to, int64_t words, int peer, int tag) {
  MPI_Request request;
  require(MPI_Irecv(to, (int)words, MPI_UINT32_T, peer, tag, MPI_COMM_WORLD, &request));
  return request;
}

static void finish(MPI_Request request) {
  await(&request);
}

void nm_world_start(bool has_threads, int *rank, int *ranks, char *library, size_t library_bytes) {
  static char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length, thread_level;
  nm_rank_begin(NM_BLOCKED);
  require(MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE, &thread_level));
  require(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
  require(MPI_Comm_rank(MPI_COMM_WORLD, &own_rank));
  require(MPI_Comm_size(MPI_COMM_WORLD, &rank_count));
  require(MPI_Get_library_version(version, &length));
  snprintf(library, library_bytes, "%.*s", (int)strcspn(version, ",\n"), version);
  for (char *tab = library; (tab = strchr(tab, '\t'));)
    *tab = ' ';
  *rank = own_rank;
  *ranks = rank_count;
}

void nm_world_end(void) {
  nm_rank_begin(NM_BLOCKED);
  MPI_Finalize();
}

static void barrier(void) {
  MPI_Request request;
  nm_rank_begin(NM_POLLING);
  require(MPI_Ibarrier(MPI_COMM_WORLD, &request));
  await(&request);
}

static void maximum(double *values, int count) {
  MPI_Request request;
  nm_rank_begin(NM_POLLING);
  require(MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, &request));
  await(&request);
}

static void gather(const void *own, size_t bytes, void *all) {
  MPI_Request request;
  nm_rank_begin(NM_POLLING);
  require(MPI_Iallgather(own, (int)bytes, MPI_BYTE, all, (int)bytes, MPI_BYTE, MPI_COMM_WORLD, &request));
  await(&request);
}

void nm_rank_broadcast(void *data, size_t bytes, int from) {
  MPI_Request request;
  nm_rank_begin(NM_POLLING);
  require(MPI_Ibcast(data, (int)bytes, MPI_BYTE, from, MPI_COMM_WORLD, &request));
  await(&request);
}

static double swap(int peer, double value) {
  enum { WORDS = sizeof value / sizeof(uint32_t) };
  double other;
  nm_rank_begin(NM_POLLING);
  const MPI_Request incoming = start_receive(&other, WORDS, peer, SWAP_TAG);
  finish(start_send(&value, WORDS, peer, SWAP_TAG));
  finish(incoming);
  return other;
}

void nm_world_equip(nm_team *team) {
  team->barrier = barrier;
  team->maximum = maximum;
  team->gather = gather;
  team->swap = swap;
}

// Greetings go both ways, so each distance is taken forwards and backwards. An error counts as silence, and the
// requests are left as they are: the worker is about to be ended.
void nm_world_call_roll(uint64_t host, double seconds, int *asked, int *answered) {
  enum { GREETINGS = 8, WORDS = sizeof host / sizeof(uint32_t) };
  static uint64_t own, heard[GREETINGS];
  const int distances[GREETINGS / 2] = {1, rank_count / 2, rank_count / 3, rank_count / 5};
  MPI_Request incoming[GREETINGS], outgoing[GREETINGS];
  bool is_awaited[GREETINGS] = {0};
  own = host;
  *asked = *answered = 0;
  for (int g = 0; g < GREETINGS; g++) {
    const int peer = (own_rank + (g % 2 ? rank_count - distances[g / 2] : distances[g / 2])) % rank_count;
    if (peer == own_rank)
      continue;
    is_awaited[g] =
        MPI_Irecv(&heard[g], WORDS, MPI_UINT32_T, peer, ROLL_TAG, MPI_COMM_WORLD, &incoming[g]) == MPI_SUCCESS;
    MPI_Isend(&own, WORDS, MPI_UINT32_T, peer, ROLL_TAG, MPI_COMM_WORLD, &outgoing[g]);
    ++*asked;
  }
  for (const double end = nm_now() + seconds; nm_now() < end; usleep(1000))
    for (int g = 0; g < GREETINGS; g++) {
      int is_done = 0;
      if (is_awaited[g] && MPI_Test(&incoming[g], &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        is_awaited[g] = false;
      if (!is_awaited[g] || !is_done)
        continue;
      is_awaited[g] = false;
      *asked -= host && heard[g] == host;
      *answered += !host || heard[g] != host;
    }
}

// The receive is posted while the message before it is under way, off the path that is timed.
static void ping_pong(const nm_transport *via, int peer, bool serves, int64_t words, int count) {
  MPI_Request outgoing = MPI_REQUEST_NULL;
  nm_rank_begin(NM_POLLING);
  for (int m = 0; m < count; m++) {
    if (serves)
      outgoing = start_send(via->out, words, peer, PAYLOAD_TAG);
    MPI_Request incoming = start_receive(via->in + m * words, words, peer, PAYLOAD_TAG);
    await(&outgoing);
    await(&incoming);
    if (!serves)
      outgoing = start_send(via->out, words, peer, PAYLOAD_TAG);
  }
  await(&outgoing);
}

static void stream_window(const nm_transport *via, int peer, bool sends, uint32_t *in, int64_t words, int count) {
  MPI_Request requests[2 * WINDOW];
  int pending = 0;
  for (int m = 0; m < count && in; m++)
    requests[pending++] = start_receive(in + m * words, words, peer, PAYLOAD_TAG);
  for (int m = 0; m < count && sends; m++)
    requests[pending++] = start_send(via->out, words, peer, PAYLOAD_TAG);
  await_all(requests, pending);
  if (!sends)
    finish(start_send(NULL, 0, peer, RECEIPT_TAG));
  if (!in)
    finish(start_receive(NULL, 0, peer, RECEIPT_TAG));
}

static void stream(const nm_transport *via, int peer, bool sends, bool receives, int64_t words, int count) {
  nm_rank_begin(NM_POLLING);
  for (int m = 0; m < count; m += WINDOW)
    stream_window(via, peer, sends, receives ? via->in + m * words : NULL, words, (int)nm_min(WINDOW, count - m));
}

static void all_reduce(const nm_transport *via, int64_t words, int count) {
  nm_rank_begin(NM_BLOCKED);
  for (int m = 0; m < count; m++)
    require(MPI_Allreduce(via->out, via->in + m * words, (int)words, MPI_UINT32_T, MPI_SUM, MPI_COMM_WORLD));
}

static void all_to_all(const nm_transport *via, int64_t words, int count) {
  nm_rank_begin(NM_BLOCKED);
  for (int m = 0; m < count; m++)
    require(MPI_Alltoall(via->out, (int)words, MPI_UINT32_T, via->in + m * words * rank_count, (int)words, MPI_UINT32_T,
                         MPI_COMM_WORLD));
}

nm_transport nm_world_transport(void) {
  return (nm_transport){.name = "mpi",
                        .memory = &nm_host_memory,
                        .most_messages = NM_MOST_MESSAGES,
                        .passes_through_cache = true,
                        .ping_pong = ping_pong,
                        .stream = stream,
                        .all_reduce = all_reduce,
                        .all_to_all = all_to_all};
}
