#include "tests/tiler/nest.h"

#include "suite/inputs.h"
#include "tests/testing.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_ARRAYS = 16, MAX_SIZES = 8, FENCE_BYTES = 1 << 20 };

static void save(nt_job *job, const char *folder, const char *name, const char *text) {
  FILE *file = fopen(nt_format(job, "%s/%s", folder, name), "w");
  assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *tile(nest *n, nt_options options) {
  nt_output output;
  options.prefix = "nest";
  isl_ctx_reset_operations(n->job.isl);
  if (nt_compile(&n->job, (nt_source){n->source, strlen(n->source), "source.c"}, options, &output) != 0)
    fail_msg("%s\n%s", n->job.error.text, n->source);
  return output.code;
}

void nest_load(nest *n, const char *source, nt_options options) {
  nt_job *job = &n->job;
  *n = (nest){.env = {.units = 2, .capability = 90}};
  nt_job_begin(job, "source.c");
  n->source = nt_format(job, "%s", source);
  // Under the working folder, since /tmp may forbid loading code. It stays if a compiler fails.
  char folder[] = "./nest-XXXXXX";
  assert_non_null(mkdtemp(folder));
  save(job, folder, "source.c", source);
  save(job, folder, "descriptor.c", tile(n, (nt_options){.product = NT_DESCRIPTOR}));
  save(job, folder, "reference.c", tile(n, (nt_options){.product = NT_REFERENCE}));
  options.product = NT_VARIANTS;
  for (options.target = 0; options.target < NT_TARGET_COUNT; options.target++)
    save(job, folder, options.target == NT_CUDA ? "cuda.cc" : "openmp.c", n->code[options.target] = tile(n, options));
  if (system(nt_format(job, "cd %s && bash '%s'", folder, BUILD_SCRIPT)) != 0)
    fail_msg("the output in %s does not compile", folder);
  // OpenMP's threads outlive the library that started them.
  n->library = dlopen(nt_format(job, "%s/nest.so", folder), RTLD_NOW | RTLD_NODELETE);
  if (!n->library)
    fail_msg("%s", dlerror());
  n->descriptor = dlsym(n->library, "nest_descriptor");
  n->variants[NT_OPENMP] = dlsym(n->library, "nest_openmp");
  n->variants[NT_CUDA] = dlsym(n->library, "nest_cuda");
  n->shim = dlsym(n->library, "shim");
  assert_int_equal(system(nt_format(job, "rm -r %s", folder)), 0);
}

void nest_load_file(nest *n, const char *path, nt_options options) {
  char *text = NULL;
  FILE *file = fopen(path, "r");
  assert_true(file && getdelim(&text, &(size_t){0}, '\0', file) > 0 && fclose(file) == 0);
  nest_load(n, text, options);
  free(text);
}

void nest_unload(nest *n) {
  dlclose(n->library);
  nt_job_end(&n->job);
}

const nm_tile_variant *nest_variant(const nest *n, nt_target target, const char *name) {
  const nm_tile_variant *variant = n->variants[target];
  while (variant->name && strcmp(variant->name, name) != 0)
    variant++;
  assert_non_null(variant->name);
  return variant;
}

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

static fenced create_input(const nm_tile_array *array, const int64_t *extents, int key, bool mirrored) {
  static const nm_type types[2][9] = {{[1] = NM_I8, [2] = NM_I16, [4] = NM_I32, [8] = NM_I64},
                                      {[4] = NM_F32, [8] = NM_F64}};
  int64_t length = 1;
  for (int d = 0; d < array->rank; d++)
    length *= extents[d] > 0 ? extents[d] : 0;
  const fenced f = fenced_create(length * array->element_bytes, mirrored);
  for (int64_t i = 0; i < length; i++) {
    const double lift = array->dominant && i / extents[1] == i % extents[1] ? 2.0 * (double)extents[1] : 0;
    nm_element_set(types[array->floating][array->element_bytes], f.data, i,
                   lift + array->low + (array->high - array->low) * nm_random_fraction(key, i));
  }
  return f;
}

static bool agree(const nest *n, const nm_tile_array *array, const fenced *expected, const fenced *found) {
  if (!array->floating || n->tolerance == 0)
    return memcmp(expected->data, found->data, expected->bytes) == 0;
  const nm_type type = array->element_bytes == 4 ? NM_F32 : NM_F64;
  for (int64_t i = 0; i < (int64_t)expected->bytes / array->element_bytes; i++) {
    const double right = nm_element_get(type, expected->data, i);
    const double value = nm_element_get(type, found->data, i);
    if (isfinite(right) ? !(fabs(value - right) <= n->tolerance * (!n->relative + fabs(right)))
                        : !n->plant || !(value == right || (isnan(value) && isnan(right))))
      return false;
  }
  return true;
}

const char *nest_compare(nest *n, const nm_tile_variant *variant, const int64_t *sizes, bool mirrored) {
  const nm_tile_descriptor *d = n->descriptor;
  int64_t extents[MAX_ARRAYS][NM_TILE_MAX_RANK];
  assert_between(d->array_count, 1, MAX_ARRAYS);
  assert_null(d->shape(sizes, extents));
  fenced arrays[2][MAX_ARRAYS];
  void *data[2][MAX_ARRAYS];
  for (int side = 0; side < 2; side++)
    for (int a = 0; a < d->array_count; a++) {
      // What the descriptor calls a pure output starts differently on each side.
      const int key = d->arrays[a].access == NM_TILE_OUT ? MAX_ARRAYS + side : a;
      arrays[side][a] = create_input(&d->arrays[a], extents[a], key, mirrored);
      data[side][a] = arrays[side][a].data;
      if (n->plant)
        n->plant(&d->arrays[a], data[side][a], (int64_t)arrays[side][a].bytes / d->arrays[a].element_bytes);
    }
  nm_tile_env env = n->env;
  const fenced scratch = fenced_create(env.scratch_bytes = variant->scratch_bytes(&env, sizes), mirrored);
  env.scratch = scratch.data;
  n->shim->mirrored = mirrored, n->shim->launches = 0;
  d->reference(sizes, data[0]);
  const char *failure = variant->run(&env, sizes, data[1]);
  for (int a = 0; a < d->array_count; a++) {
    if (!failure && !agree(n, &d->arrays[a], &arrays[0][a], &arrays[1][a]))
      failure = nt_format(&n->job, "%s differs", d->arrays[a].name);
    munmap(arrays[0][a].mapping, arrays[0][a].mapped);
    munmap(arrays[1][a].mapping, arrays[1][a].mapped);
  }
  munmap(scratch.mapping, scratch.mapped);
  return failure;
}

int nest_check(nest *n, int trials, int largest) {
  const nm_tile_descriptor *d = n->descriptor;
  uint64_t state = strlen(n->source);
  int taken = 0;
  // Even `plain` reorders a sum that has no parallel loop.
  const char *reduction = strstr(n->code[NT_OPENMP], "nestmark/reduction/");
  const double tolerance = n->tolerance;
  if (reduction && reduction < strstr(n->code[NT_OPENMP], "// tuned"))
    n->tolerance = d->float_bytes == 4 ? 1e-5 : 1e-13;
  for (int trial = 0; trial < trials; trial++) {
    int64_t sizes[MAX_SIZES], extents[MAX_ARRAYS][NM_TILE_MAX_RANK];
    const char *text = "";
    for (int e = 0; e < d->size_count; e++) {
      // The largest sizes, then tiny ones, then any. Time steps stay few.
      const int most = d->size_names[e][0] == 't' ? 1 + largest / 6 : largest;
      sizes[e] = trial == 0 ? most - e % 2 : draw(&state, 1, trial == 1 ? 3 : most);
      text = nt_format(&n->job, "%s %s=%d", text, d->size_names[e], (int)sizes[e]);
    }
    if (d->shape(sizes, extents))
      continue;
    taken++;
    for (int target = 0; target < NT_TARGET_COUNT; target++)
      for (const nm_tile_variant *variant = n->variants[target]; variant->name; variant++) {
        const char *failure = variant->tuned ? NULL : nest_compare(n, variant, sizes, trial % 2);
        if (failure)
          fail_msg("%s %s at%s: %s\n%s", target == NT_CUDA ? "cuda" : "openmp", variant->name, text, failure,
                   n->source);
      }
  }
  n->tolerance = tolerance;
  return taken;
}

const char *nest_objections(nt_job *job, const nt_pattern *pattern, const char *source) {
  const nt_scop *scop = nt_analyse(job, (nt_source){source, strlen(source), "f.c"}, &(nt_hints){0});
  if (!scop) {
    fail_msg("%s\n%s", job->error.text, source);
    return NULL;
  }
  const nt_components all = nt_find_components(job, scop->statements, scop->dependences);
  const int deepest = nt_deepest_statements(job, scop->statements).at[0]->depth;
  nt_texts objections = {0};
  nt_region region = {0};
  for (int c = 0; c < all.count; c++) {
    if (nt_deepest_statements(job, all.at[c]).at[0]->depth < deepest ||
        nt_statements_find(region.statements, all.at[c].at[0]) >= 0)
      continue;
    const nt_offer offer = {
        scop, &(nt_options){0}, {all.at + c, all.count - c}, {all.at, c}, nt_allocate(job, all.count)};
    const char *objection = pattern->match(offer, &region);
    if (objection)
      NT_PUSH(job, objections, objection);
  }
  assert_false(nt_job_failed(job));
  return objections.count ? nt_join(job, objections, "\n") : NULL;
}
