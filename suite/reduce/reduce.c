// The sixteen `reduce.OP.TYPE` benchmarks, with the CPU's reducer for each.
#include "suite/families.h"
#include "suite/reduce/problem.h"
#include "suite/reduce/variants.h"
#include "suite/sizes.h"

#include <nestmark/openmp/reducers.h>

#define IS_REAL_SUM(OP, TYPE) (NM_REFERENCE_##OP == NM_REFERENCE_SUM && NM_##TYPE <= NM_F64)

#define DEFINE_BENCHMARK(op, OP, type, TYPE)                                                                           \
  static const nm_reduce_kind op##_##type##_kind = {                                                                   \
      NM_REFERENCE_##OP,                                                                                               \
      NM_##TYPE,                                                                                                       \
      nm_reference_reduce_##type,                                                                                      \
      &(const NM_TYPE_OF_##op(type)){NM_IDENTITY_OF_##op(type)},                                                       \
      {&nm_openmp_##op##_##type, NM_IF_CUDA(&nm_cuda_##op##_##type)},                                                  \
      NM_IF_CUDA(nm_cub_##op##_##type),                                                                                \
  };                                                                                                                   \
  static const nm_benchmark op##_##type##_benchmark = {                                                                \
      .name = "reduce." #op "." #type,                                                                                 \
      .summary = "the " #op " of n " #type " elements",                                                                \
      .extents = {"n"},                                                                                                \
      .sizes = {.quick = "2^16", .ladder = NM_LADDER, .full = IS_REAL_SUM(OP, TYPE) ? NM_EVERY_LEVEL : "2^20 2^28"},   \
      .baseline = "plain",                                                                                             \
      .ceilings = {"ceiling.read"},                                                                                    \
      .context = &op##_##type##_kind,                                                                                  \
      .describe = nm_reduce_describe,                                                                                  \
      .reference = nm_reduce_reference,                                                                                \
      .variants = {IS_REAL_SUM(OP, TYPE) ? nm_real_sum_openmp : nm_reduce_openmp,                                      \
                   NM_IF_CUDA(IS_REAL_SUM(OP, TYPE) ? nm_real_sum_cuda : nm_reduce_cuda)},                             \
      .extra_input_sets = NM_REDUCE_EXTRA_SETS,                                                                        \
      .neutralise = nm_reduce_neutralise,                                                                              \
  };
NM_EACH_REDUCTION(DEFINE_BENCHMARK)

#define LIST_BENCHMARK(op, OP, type, TYPE) &op##_##type##_benchmark,

NM_FAMILY(reduce, NM_EACH_REDUCTION(LIST_BENCHMARK) NULL)
