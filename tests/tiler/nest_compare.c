// Runs a loaded nest's variants and its source on the same inputs, and compares what they leave.
#include "tests/tiler/nest.h"

#include "suite/inputs.h"
#include "tests/testing.h"

#include <fenv.h>
#include <math.h>
#include <nestmark/cells.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FENCE_BYTES = 1 << 20 };

const char nest_inconclusive[] = "too ill-conditioned to judge";

typedef struct fenced {
  char *mapping, *data;
  size_t mapped, bytes;
} fenced;

static fenced fenced_create(size_t bytes, bool mirrored) {
  const size_t page = (size_t)getpagesize(), usable = (bytes + page - 1) / page * page;
  fenced f = {.mapped = usable + 2 * (size_t)FENCE_BYTES, .bytes = bytes};
  f.mapping = mmap(NULL, f.mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_true(f.mapping != MAP_FAILED && mprotect(f.mapping + FENCE_BYTES, usable, PROT_READ | PROT_WRITE) == 0);
  f.data = f.mapping + FENCE_BYTES + (mirrored ? 0 : usable - bytes);
  memset(f.data, 0xFF, bytes);
  return f;
}

static void fenced_free(fenced f) {
  munmap(f.mapping, f.mapped);
}

typedef struct comparison {
  nest *n;
  const int64_t *sizes;
  bool mirrored;
  int64_t extents[NM_MAX_ARRAYS][NM_TILE_MAX_RANK];
  fenced expected[NM_MAX_ARRAYS], found[NM_MAX_ARRAYS];
  bool exact;                 // no order of its sums could round
  void *cells[NM_MAX_ARRAYS]; // of the worst errors, once they are needed
} comparison;

static nm_type type_of(const nm_tile_array *array) {
  static const nm_type types[2][9] = {{[1] = NM_I8, [2] = NM_I16, [4] = NM_I32, [8] = NM_I64},
                                      {[4] = NM_F32, [8] = NM_F64}};
  return types[array->floating][array->element_bytes];
}

static int64_t length_of(const comparison *c, int a) {
  int64_t length = 1;
  for (int d = 0; d < c->n->descriptor->arrays[a].rank; d++)
    length *= c->extents[a][d] > 0 ? c->extents[a][d] : 0;
  return length;
}

// What the descriptor calls a pure output starts differently on each side.
static fenced create_input(const comparison *c, int a, int side) {
  const nm_tile_array at_size = nm_tile_array_at(c->n->descriptor, a, c->sizes), *array = &at_size;
  const int key = array->access == NM_TILE_OUT ? NM_MAX_ARRAYS + side : a;
  const int64_t length = length_of(c, a), columns = c->extents[a][1];
  const fenced f = fenced_create(length * array->element_bytes, c->mirrored);
  const double lift = 2 * fmax(1, array->high - 1) * (double)columns;
  for (int64_t i = 0; i < length; i++) {
    const double fraction = nm_random_fraction(key, i);
    const double value = array->ascends ? nm_row_start(array->low, array->high, i, length, fraction)
                                        : array->low + (array->high - array->low) * fraction +
                                              (array->dominant && i / columns == i % columns ? lift : 0);
    nm_element_set(type_of(array), f.data, i, c->n->whole ? round(value) : value);
  }
  if (c->n->plant)
    c->n->plant(array, f.data, length);
  return f;
}

static size_t cell_bytes(const nm_tile_array *array) {
  return NM_CELL_WORDS(false, array->holds_sums) * (type_of(array) == NM_F32 ? sizeof(float) : sizeof(double));
}

static void track_worst_errors(comparison *c) {
  const nm_tile_descriptor *d = c->n->descriptor;
  for (int a = 0; a < d->array_count; a++) {
    const nm_tile_array *array = &d->arrays[a];
    const fenced input = create_input(c, a, 0);
    const int64_t length = length_of(c, a);
    char *cells = c->cells[a] = calloc(length + 1, cell_bytes(array));
    assert_non_null(cells);
    if (array->access == NM_TILE_IN)
      memcpy(cells, input.data, input.bytes);
    for (int64_t i = 0; array->access != NM_TILE_IN && i < length; i++)
      nm_cell_set_word(cells + i * cell_bytes(array), type_of(array) == NM_F32, 0,
                       nm_element_get(type_of(array), input.data, i));
    fenced_free(input);
  }
  nm_tile_tracking pass = {.threads = 1, .arrays = c->cells};
  const fenced scratch = fenced_create((size_t)d->tracking_bytes(c->sizes, &pass), true);
  pass.scratch = scratch.data;
  d->track(c->sizes, &pass);
  fenced_free(scratch);
}

// The source has its error, and so has the variant.
static double derived_bound(comparison *c, int a, int64_t i) {
  const nm_tile_array *array = &c->n->descriptor->arrays[a];
  if (c->exact || !c->n->descriptor->track || array->access == NM_TILE_IN)
    return 0;
  if (!c->cells[a])
    track_worst_errors(c);
  return 2 * nm_cell_error((char *)c->cells[a] + i * cell_bytes(array), type_of(array) == NM_F32, 0);
}

static const char *compare_element(comparison *c, int a, int64_t i) {
  const nest *n = c->n;
  const nm_tile_array *array = &n->descriptor->arrays[a];
  const int64_t offset = i * array->element_bytes;
  const double right = nm_element_get(type_of(array), c->expected[a].data, i);
  const double value = nm_element_get(type_of(array), c->found[a].data, i);
  bool agrees = memcmp(c->expected[a].data + offset, c->found[a].data + offset, array->element_bytes) == 0;
  // fmax(0, -0) may be either, and whole numbers often meet it.
  agrees |= array->floating && value == right && (n->whole || n->derived);
  if (!agrees && n->derived) {
    const double bound = derived_bound(c, a, i);
    agrees = bound != 0 && !(fabs(value - right) > bound) && (isfinite(value) || !isfinite(right + bound));
    if (agrees && !(isfinite(right) && bound <= 0.01 * (1 + fabs(right))))
      return nest_inconclusive;
  } else if (!n->derived && array->floating && n->tolerance > 0) {
    agrees = isfinite(right) ? fabs(value - right) <= n->tolerance * (!n->relative + fabs(right))
                             : n->plant && (value == right || (isnan(value) && isnan(right)));
  }
  return agrees
             ? NULL
             : nt_format(&c->n->job, "%s differs: element %ld is %.17g, not %.17g", array->name, (long)i, value, right);
}

static const char *compare_arrays(comparison *c) {
  const char *doubt = NULL;
  for (int a = 0; a < c->n->descriptor->array_count; a++)
    for (int64_t i = 0, length = length_of(c, a); i < length; i++) {
      const char *failure = compare_element(c, a, i);
      if (failure && failure != nest_inconclusive)
        return failure;
      doubt = failure ? failure : doubt;
    }
  return doubt;
}

// Partial sums in another order may be larger than the source's, and so need bits to spare.
static bool has_bits_to_spare(const comparison *c) {
  const nm_tile_descriptor *d = c->n->descriptor;
  bool has_float = d->float_bytes == sizeof(float);
  double largest = 0;
  for (int a = 0; a < d->array_count; a++) {
    has_float |= type_of(&d->arrays[a]) == NM_F32;
    for (int64_t i = 0, length = length_of(c, a); d->arrays[a].floating && i < length; i++)
      largest = fmax(largest, fabs(nm_element_get(type_of(&d->arrays[a]), c->expected[a].data, i)));
  }
  return largest < (has_float ? 0x1p19 : 0x1p48);
}

const char *nest_compare(nest *n, const nm_tile_variant *variant, const int64_t *sizes, bool mirrored) {
  const nm_tile_descriptor *d = n->descriptor;
  comparison c = {n, sizes, mirrored, .exact = false};
  assert_between(d->array_count, 1, NM_MAX_ARRAYS);
  assert_null(d->shape(sizes, c.extents));
  void *expected[NM_MAX_ARRAYS], *found[NM_MAX_ARRAYS];
  for (int a = 0; a < d->array_count; a++) {
    c.expected[a] = create_input(&c, a, 0);
    c.found[a] = create_input(&c, a, 1);
    expected[a] = c.expected[a].data;
    found[a] = c.found[a].data;
  }
  nm_tile_env env = n->env;
  const fenced scratch = fenced_create(env.scratch_bytes = variant->scratch_bytes(&env, sizes), mirrored);
  env.scratch = scratch.data;
  n->shim->mirrored = mirrored;
  n->shim->launches = 0;
  feclearexcept(FE_INEXACT);
  d->reference(sizes, expected);
  c.exact = n->whole && !fetestexcept(FE_INEXACT) && has_bits_to_spare(&c);
  const char *failure = variant->run(&env, sizes, found);
  failure = failure ? failure : compare_arrays(&c);
  for (int a = 0; a < d->array_count; a++) {
    fenced_free(c.expected[a]);
    fenced_free(c.found[a]);
    free(c.cells[a]);
  }
  fenced_free(scratch);
  return failure;
}

// Even `plain` and `tiled` reorder a sum that has no parallel loop, and then include the reductions' headers.
static bool reorders(nest *n, nt_target target, const nm_tile_variant *variant) {
  const char *code = strstr(n->code[target], nt_format(&n->job, "\n// %s\n", variant->name));
  const char *reduction = strstr(code, "nestmark/reduction/");
  return variant->tuned || (reduction && reduction < strstr(code, "_packed_run("));
}

const char *nest_judge(nest *n, nt_target target, const nm_tile_variant *variant, const int64_t *sizes, bool mirrored) {
  const bool derived = n->derived;
  n->derived = reorders(n, target, variant);
  const char *failure = nest_compare(n, variant, sizes, mirrored);
  n->derived = derived;
  return failure;
}

const char *nest_size_text(nest *n, const int64_t *sizes) {
  const char *text = "";
  for (int e = 0; e < n->descriptor->size_count; e++)
    text = nt_format(&n->job, "%s %s=%d", text, n->descriptor->size_names[e], (int)sizes[e]);
  return text;
}

int nest_check(nest *n, int trials, int largest) {
  const nm_tile_descriptor *d = n->descriptor;
  uint64_t state = strlen(n->source);
  int taken = 0;
  for (int trial = 0; trial < trials; trial++) {
    int64_t sizes[NM_MAX_EXTENTS], extents[NM_MAX_ARRAYS][NM_TILE_MAX_RANK];
    for (int e = 0; e < d->size_count; e++) {
      // The largest sizes, then tiny ones, then any. Time steps stay few.
      const int most = d->size_names[e][0] == 't' ? 1 + largest / 6 : largest;
      sizes[e] = trial == 0 ? most - e % 2 : draw(&state, 1, trial == 1 ? 3 : most);
    }
    if (d->shape(sizes, extents))
      continue;
    taken++;
    for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
      for (const nm_tile_variant *variant = n->variants[target]; variant->name; variant++) {
        const char *failure = nest_judge(n, target, variant, sizes, trial % 2);
        if (failure)
          fail_msg("%s %s at%s: %s\n%s", target == NT_CUDA ? "cuda" : "openmp", variant->name, nest_size_text(n, sizes),
                   failure, n->source);
      }
  }
  return taken;
}
