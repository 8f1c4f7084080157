#include "suite/polyhedral/adaptor.h"

#include "backends/env.h"
#include "suite/inputs.h"
#include "suite/polyhedral/bound.h"
#include "suite/polyhedral/peers/peers.h"

#include <math.h>

// Then LU and Cholesky need no pivoting, and triangular solves do not grow.
static void fill_dominant(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data) {
  nm_fill_uniform(array, key, begin, end, data);
  const int64_t rows = array->dimension[0], columns = array->dimension[1], stride = columns + 1;
  const double lift = fmax(fabs(array->low), fabs(array->high)) * (double)((rows > columns ? rows : columns) + 1);
  for (int64_t d = (begin + stride - 1) / stride; d < columns && d * stride < end; d++)
    nm_element_set(array->type, data, d * stride, lift + nm_element_get(array->type, data, d * stride));
}

static void fill_row_starts(const nm_array *array, uint64_t key, int64_t begin, int64_t end, void *data) {
  int64_t length = 1;
  for (int d = 0; d < array->rank; d++)
    length *= array->dimension[d];
  for (int64_t i = begin; i < end; i++)
    nm_element_set(array->type, data, i, nm_row_start(array->low, array->high, i, length, nm_random_fraction(key, i)));
}

static nm_type type_of(const nm_tile_array *array) {
  if (array->floating)
    return array->element_bytes == 4 ? NM_F32 : NM_F64;
  return array->element_bytes == 1   ? NM_I8
         : array->element_bytes == 2 ? NM_I16
         : array->element_bytes == 4 ? NM_I32
                                     : NM_I64;
}

bool nm_poly_fits(const nm_tile_descriptor *nest) {
  bool fits = nest->size_count <= NM_MAX_EXTENTS && nest->array_count <= NM_MAX_ARRAYS;
  for (int a = 0; a < nest->array_count; a++)
    fits &= nest->arrays[a].rank <= NM_MAX_RANK;
  return fits;
}

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  static const nm_access accesses[] = {[NM_TILE_IN] = NM_IN, [NM_TILE_OUT] = NM_OUT, [NM_TILE_IN_OUT] = NM_IN_OUT};
  const nm_tile_descriptor *nest = benchmark->context;
  if (!nm_poly_fits(nest))
    return nm_fail(error, "a benchmark has at most %d sizes, and %d arrays of %d dimensions", NM_MAX_EXTENTS,
                   NM_MAX_ARRAYS, NM_MAX_RANK);
  int64_t extents[NM_MAX_ARRAYS][NM_TILE_MAX_RANK];
  const char *objection = nest->shape(problem->extent, extents);
  if (objection)
    return nm_fail(error, "%s", objection);
  const nm_tile_counts counts = nest->count(problem->extent);
  if (counts.results == 0)
    return nm_fail(error, "its loops write nothing at this size, so there is no result to validate");
  problem->bytes = counts.bytes, problem->flops = counts.operations, problem->array_count = nest->array_count;
  // The first variant, `plain`, has scratch memory for the source's local arrays, some with a copy for each trip.
  const nm_tile_variant *plain = benchmark->variants[NM_OPENMP][0].context;
  problem->local_bytes =
      fmax(counts.local_bytes, (double)plain->scratch_bytes(&(nm_tile_env){.units = 1}, problem->extent));
  for (int a = 0; a < nest->array_count; a++) {
    const nm_tile_array at_size = nm_tile_array_at(nest, a, problem->extent), *from = &at_size;
    nm_array *array = &problem->array[a];
    *array = (nm_array){.name = from->name,
                        .type = type_of(from),
                        .access = accesses[from->access],
                        .rank = from->rank,
                        .fill = from->dominant  ? fill_dominant
                                : from->ascends ? fill_row_starts
                                                : nm_fill_uniform,
                        .low = from->low,
                        .high = from->high};
    for (int d = 0; d < from->rank; d++)
      array->dimension[d] = extents[a][d] > 0 ? extents[a][d] : 0;
  }
  problem->bound_bytes = nm_poly_bound_bytes(nest, problem);
  return 0;
}

static void reference(const nm_call *call) {
  const nm_tile_descriptor *nest = call->benchmark->context;
  nest->reference(call->problem->extent, call->array);
}

static nm_tile_env environment(const nm_call *call) {
  nm_tile_env env = nm_device_env(call->device);
  env.scratch = call->scratch;
  env.scratch_bytes = call->scratch_bytes;
  return env;
}

static size_t scratch_bytes(const nm_call *call) {
  const nm_tile_variant *code = call->variant->context;
  const nm_tile_env env = environment(call);
  return code->scratch_bytes(&env, call->problem->extent);
}

static int run(const nm_call *call, nm_error *error) {
  const nm_tile_variant *code = call->variant->context;
  const nm_tile_env env = environment(call);
  const char *failure = code->run(&env, call->problem->extent, call->array);
  return failure ? nm_fail(error, "%s", failure) : 0;
}

const nm_benchmark *nm_poly_adapt(nm_poly *poly) {
  const nm_tile_descriptor *nest = poly->descriptor;
  nm_benchmark *benchmark = &poly->benchmark;
  *benchmark = (nm_benchmark){
      .name = poly->name,
      .summary = nest->summary,
      .sizes = {.quick = nest->quick ? nest->quick : nm_poly_default_size(nest, 1e6, 1e6, poly->quick),
                .standard = nest->standard ? nest->standard : nm_poly_default_size(nest, 5e8, 3e8, poly->standard),
                .gpu = nest->gpu,
                .full = nest->full},
      .rate = nest->float_bytes ? NM_FLOP_RATE : NM_BYTE_RATE,
      .baseline = "plain",
      .ceilings = {"ceiling.read",
                   nest->float_bytes == 8 ? "ceiling.fma.f64"
                   : nest->float_bytes    ? "ceiling.fma.f32"
                                          : NULL,
                   nest->float_bytes == 8 && nest->multiplies_matrices ? "ceiling.mma.f64" : NULL},
      .context = nest,
      .describe = describe,
      .reference = reference,
      .bound = nm_poly_bound,
  };
  for (int e = 0; e < nest->size_count && e < NM_MAX_EXTENTS; e++)
    benchmark->extents[e] = nest->size_names[e];
  for (int b = 0; b < NM_BACKEND_COUNT; b++) {
    const nm_tile_variant *code = poly->code[b];
    int v = 0;
    for (; code && code[v].name && v < NM_MAX_POLY_VARIANTS - NM_MAX_HAND_VARIANTS - 1; v++)
      poly->variants[b][v] = (nm_variant){code[v].name, code[v].tuned ? NM_TUNED : NM_CLASSIC, run, &code[v],
                                          .scratch_bytes = scratch_bytes};
    poly->variants[b][v] = poly->has_peers ? nm_poly_peer(poly->name, b) : (nm_variant){0};
    nm_add_hand_variants(poly->hand, poly->name, b, poly->variants[b]);
    benchmark->variants[b] = code ? poly->variants[b] : NULL;
  }
  return benchmark;
}
