#include "reference/reference.h"
#include "suite/inputs.h"
#include "suite/parallel_for/family.h"

NM_OPENMP_LOOP(loop, nm_map, irregular);

static const nm_variant openmp_variants[] = {NM_FOR_PLAIN(loop), NM_FOR_MODES(loop), {0}};

#if NM_HAVE_CUDA
static const nm_variant cuda_variants[] = {NM_FOR_MODES(nm_cuda_irregular), {0}};
#endif

// Work grows with the cube of the index, which unbalances a static schedule, and varies eightfold between runs of 256
// indices, which unbalances a fixed grid. It averages about 32 trips.
static void fill_trips(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data) {
  for (int64_t i = begin; i < end; i++) {
    const double position = (double)i / (double)array->dimension[0];
    const double weight = nm_random_bits(~key, i / 256) % 8 ? 1 : 8;
    ((uint32_t *)data)[i] = 1 + (uint32_t)(position * position * position * weight * 128 * nm_random_fraction(key, i));
  }
}

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)benchmark, (void)error;
  const int64_t n = problem->extent[0];
  const nm_array arrays[] = {nm_output("out", NM_I32, n, 0), nm_input("trips", NM_I32, n, fill_trips, 0, 0)};
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  return 0;
}

static void reference(const nm_call *call) {
  nm_reference_irregular(call->problem->extent[0], call->array[1], call->array[0]);
}

const nm_benchmark NM_ISA_NAME(nm_for_irregular) = {
    .name = "for.irregular",
    .summary = "skewed work per index: bound by the balance of load",
    .extents = {"n"},
    .sizes = {.quick = "2^16", .standard = "2^22", .shapes = "2^16 2^22"},
    .baseline = "plain",
    .describe = describe,
    .reference = reference,
    .variants = {openmp_variants, NM_IF_CUDA(cuda_variants)},
};
