// ceiling.copy and ceiling.triad: STREAM-style loops, which differ in their number of inputs. Also the copies over the
// GPU's links, which have the same problem in other places.
#include "reference/reference.h"
#include "suite/ceiling/family.h"
#include "suite/ceiling/probes.h"
#include "suite/inputs.h"
#include "suite/parallel_for/bodies.h"
#include "suite/parallel_for/triad.h"
#include "suite/sizes.h"

#include <nestmark/openmp/team.h>
#include <nestmark/openmp/vector.h>

// c is NULL for a copy.
NM_INLINE void stream_range(float *a, const float *b, const float *c, nm_span range, int streams, int ahead,
                            bool streaming) {
  const int64_t part = (range.end - range.begin) / streams / NM_LINE_FLOATS * NM_LINE_FLOATS;
  for (int64_t step = range.begin; step < range.begin + part; step += NM_LINE_FLOATS) {
    NM_UNROLL
    for (int stream = 0; stream < streams; stream++) {
      const int64_t line = step + stream * part;
      if (ahead)
        nm_prefetch(b + line, NM_LINE_BYTES, ahead);
      if (ahead && c)
        nm_prefetch(c + line, NM_LINE_BYTES, ahead);
      NM_UNROLL
      for (int64_t i = line, v = 0; v < NM_LINE_FLOATS / NM_VECTOR_FLOATS; v++, i += NM_VECTOR_FLOATS)
        nm_store(a + i, c ? nm_load(b + i) + TRIAD_SCALE * nm_load(c + i) : nm_load(b + i), streaming);
    }
  }
  if (streaming)
    nm_stream_fence();
  for (int64_t i = range.begin + streams * part; i < range.end; i++)
    a[i] = c ? b[i] + TRIAD_SCALE * c[i] : b[i];
}

// Compiles the loop once for a copy and once for a triad.
NM_INLINE void stream(const nm_call *call, nm_span range, int streams, int ahead, bool streaming) {
  const float *c = call->array[TRIAD_C];
  if (c)
    stream_range(call->array[TRIAD_A], call->array[TRIAD_B], c, range, streams, ahead, streaming);
  else
    stream_range(call->array[COPY_OUT], call->array[COPY_IN], NULL, range, streams, ahead, streaming);
}

typedef void probe(const nm_call *call, nm_span range);

static void cached_stores(const nm_call *call, nm_span range) {
  stream(call, range, 1, 0, false);
}

static void streaming_stores(const nm_call *call, nm_span range) {
  stream(call, range, 1, 0, true);
}

static void four_streams(const nm_call *call, nm_span range) {
  stream(call, range, NM_STREAMS, NM_PREFETCH_BYTES, true);
}

static void library_copy(const nm_call *call, nm_span range) {
  memcpy((float *)call->array[COPY_OUT] + range.begin, (const float *)call->array[COPY_IN] + range.begin,
         (range.end - range.begin) * sizeof(float));
}

static int run(const nm_call *call, nm_error *error) {
  (void)error;
  probe *move = (probe *)call->variant->context;
  const int64_t n = call->problem->extent[0];
  if (call->variant->serial) {
    move(call, (nm_span){0, n});
    return 0;
  }
#pragma omp parallel
  move(call, nm_team_share_by(nm_team_of_region(), n, NM_LINE_FLOATS));
  return 0;
}

// The triad's probes are these without the first.
static const nm_variant openmp_probes[] = {
    {"memcpy", NM_PEER, run, .context = library_copy},
    {"plain", NM_CLASSIC, run, .context = cached_stores},
    {"streaming", NM_TUNED, run, .context = streaming_stores},
    {"four-streams", NM_TUNED, run, .context = four_streams},
    {"one-thread", NM_CLASSIC, run, cached_stores, .serial = true, .max_bytes = NM_ONE_THREAD_BYTES},
    {0},
};

typedef struct route {
  nm_place from, to;
} route;

// A link carries each byte once; within one memory a byte is read and then written.
static int describe_copy(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)error;
  const route *link = benchmark->context;
  nm_array arrays[] = {[COPY_OUT] = nm_output("out", NM_F32, problem->extent[0], 0),
                       [COPY_IN] = nm_input("in", NM_F32, problem->extent[0], nm_fill_uniform, -1, 1)};
  if (link) {
    arrays[COPY_IN].place = link->from;
    arrays[COPY_OUT].place = link->to;
  }
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->bytes /= link ? 2 : 1;
  return 0;
}

static void reference_copy(const nm_call *call) {
  nm_reference_copy(call->problem->extent[0], call->array[COPY_IN], call->array[COPY_OUT]);
}

const nm_benchmark NM_ISA_NAME(nm_ceiling_copy) = {
    .name = "ceiling.copy",
    .summary = "STREAM-style copy bandwidth",
    .extents = {"n"},
    .sizes = {.quick = "2^16", .ladder = NM_LADDER, .full = NM_EVERY_LEVEL},
    .describe = describe_copy,
    .reference = reference_copy,
    .variants = {openmp_probes, NM_IF_CUDA(nm_copy_cuda)},
};

const nm_benchmark NM_ISA_NAME(nm_ceiling_triad) = {
    .name = "ceiling.triad",
    .summary = "STREAM-style triad bandwidth",
    .extents = {"n"},
    .sizes = {.quick = "2^16", .ladder = NM_LADDER, .full = NM_EVERY_LEVEL},
    .describe = nm_triad_describe,
    .reference = nm_triad_reference,
    .variants = {openmp_probes + 1, NM_IF_CUDA(nm_triad_cuda)},
};

#define LINK(link, what, from, to, probes)                                                                             \
  const nm_benchmark NM_ISA_NAME(nm_ceiling_##link) = {                                                                \
      .name = "ceiling." #link,                                                                                        \
      .summary = (what),                                                                                               \
      .extents = {"n"},                                                                                                \
      .sizes = {.quick = "2^22", .standard = "2^26"},                                                                  \
      .context = &(const route){from, to},                                                                             \
      .describe = describe_copy,                                                                                       \
      .reference = reference_copy,                                                                                     \
      .variants = {NULL, NM_IF_CUDA(probes)},                                                                          \
  }

LINK(h2d, "bandwidth from pinned host memory to the GPU", NM_ON_HOST, NM_ON_DEVICE, nm_host_link_cuda);
LINK(d2h, "bandwidth from the GPU to pinned host memory", NM_ON_DEVICE, NM_ON_HOST, nm_host_link_cuda);
LINK(p2p, "bandwidth from the GPU to the next one that it can reach", NM_ON_DEVICE, NM_ON_PEER, nm_peer_link_cuda);
