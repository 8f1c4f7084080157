#include "tests/tiler/nest.h"

#include "backends/openmp/isa.h"
#include "tests/testing.h"

#include <dlfcn.h>
#include <stdlib.h>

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
  if (options.product == NT_VARIANTS)
    n->explanation[options.target] = output.explanation;
  return output.code;
}

// `isa` is "" for code that is not optimised.
static void load(nest *n, const char *source, nt_options options, const char *isa) {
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
  if (system(nt_format(job, "cd %s && bash '%s' %s", folder, BUILD_SCRIPT, isa)) != 0)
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

void nest_load(nest *n, const char *source, nt_options options) {
  load(n, source, options, "");
}

void nest_load_optimised(nest *n, const char *source, nt_options options, int isa) {
  load(n, source, options, nm_isa_names[isa % nm_isa_supported()]);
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
