#include "reference/reference.h"
#include "suite/inputs.h"
#include "suite/parallel_for/family.h"

#if NM_HAVE_CUDA
#include "backends/cuda/loop_graph.h"
#endif

enum { OUT, IN, LOOPS = 100 };

NM_OPENMP_LOOP(loop, chain_arguments, chain_link);

static size_t scratch_bytes(const nm_call *call) {
  return call->problem->extent[0] * sizeof(uint32_t);
}

// The loops write to the scratch memory and the output in turn, and the last to the output.
static chain_arguments link_arguments(const nm_call *call, int link) {
  _Static_assert(LOOPS % 2 == 0, "the last loop must be an odd one");
  uint32_t *const buffers[] = {call->scratch, call->array[OUT]};
  return (chain_arguments){link ? buffers[(link - 1) % 2] : call->array[IN], buffers[link % 2],
                           call->problem->extent[0], link};
}

static nm_loop_launch launch_of(const nm_call *call) {
  const nm_for_variant *variant = call->variant->context;
  return (nm_loop_launch){.shape = {call->problem->extent[0], variant->mode, .block = 256},
                          .overlapped = call->variant->role == NM_TUNED};
}

static int run_one_by_one(const nm_call *call, nm_error *error) {
  const nm_for_variant *variant = call->variant->context;
  const nm_loop_launch launch = launch_of(call);
  for (int link = 0; link < LOOPS; link++) {
    const chain_arguments arguments = link_arguments(call, link);
    if (nm_device_for(call->device, variant->loop, &launch, &arguments, error) != 0)
      return -1;
  }
  return 0;
}

static const nm_variant openmp_variants[] = {
    {"plain", NM_CLASSIC, run_one_by_one, &(const nm_for_variant){&loop, NM_STATIC}, .scratch_bytes = scratch_bytes},
    {0},
};

#if NM_HAVE_CUDA
static const nm_for_variant on_gpu = {&nm_cuda_chain_link, NM_DYNAMIC_BLOCKS};

static int build_graph(nm_call *call, nm_error *error) {
  const nm_loop_launch launch = launch_of(call);
  call->state = nm_loop_graph_create(call->device, call->benchmark->name, error);
  for (int link = 0; call->state && link < LOOPS; link++) {
    const chain_arguments arguments = link_arguments(call, link);
    if (nm_loop_graph_add(call->state, on_gpu.loop, &launch, &arguments, error) < 0)
      return -1;
  }
  return call->state ? 0 : -1;
}

static int run_graph(const nm_call *call, nm_error *error) {
  return nm_loop_graph_launch(call->state, error);
}

static void free_graph(nm_call *call) {
  nm_loop_graph_free(call->state);
}

static const nm_variant cuda_variants[] = {
    {"stream", NM_CLASSIC, run_one_by_one, &on_gpu, NM_STREAM, .scratch_bytes = scratch_bytes},
    {"graph", NM_TUNED, run_graph, &on_gpu, NM_STREAM, .scratch_bytes = scratch_bytes, .prepare = build_graph,
     .release = free_graph},
    {0},
};
#endif

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark, (void)error;
  const int64_t n = problem->extent[0];
  const nm_array arrays[] = {
      [OUT] = nm_output("out", NM_I32, n, 0), [IN] = nm_input("in", NM_I32, n, nm_fill_bits, 0, 0)};
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->bytes *= LOOPS;
  problem->launches = n ? LOOPS : 0;
  return 0;
}

static void reference(const nm_call *call) {
  nm_reference_chain(call->problem->extent[0], LOOPS, call->array[IN], call->array[OUT]);
}

const nm_benchmark NM_ISA_NAME(nm_for_chain) = {
    .name = "for.chain",
    .summary = "100 small loops, each waiting for the one before: bound by launches",
    .extents = {"n"},
    .sizes = {.quick = "4096"},
    .rate = NM_LAUNCH_RATE,
    .baseline = "plain",
    .ceilings = {"ceiling.launch"},
    .describe = describe,
    .reference = reference,
    .variants = {openmp_variants, NM_IF_CUDA(cuda_variants)},
};
