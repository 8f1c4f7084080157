#include "suite/stress/allreduce.h"

#include "reference/reference.h"
#include "suite/inputs.h"

// The bytes are those that cross each GPU's link in a ring, so the rate is what NCCL's tests call the bus bandwidth.
static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark;
  (void)error;
  const int64_t n = problem->extent[0];
  const int64_t gpus = problem->extent[1];
  const nm_array arrays[] = {
      [ALLREDUCE_OUT] = {"the sum on GPU ", NM_F32, NM_OUT, 2, .dimension = {gpus, n}},
      [ALLREDUCE_IN] = {"in", NM_F32, NM_IN, 2, {gpus, n}, .fill = nm_fill_small_integers},
  };
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  problem->bytes = 2.0 * (double)(gpus - 1) / (double)gpus * (double)n * sizeof(float);
  return 0;
}

static void reference(const nm_call *call) {
  const int64_t *extent = call->problem->extent;
  nm_reference_allreduce(extent[1], extent[0], call->array[ALLREDUCE_IN], call->array[ALLREDUCE_OUT]);
}

const nm_benchmark nm_ceiling_allreduce = {
    .name = "ceiling.allreduce",
    .summary = "NCCL's sum of n floats over the node's GPUs, as bus bandwidth",
    .extents = {"n", "gpus"},
    .sizes = {.quick = "n=2^25,gpus=2"},
    .describe = describe,
    .reference = reference,
    .variants = {NULL, NM_IF_CUDA(nm_allreduce_cuda)},
};
