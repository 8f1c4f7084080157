// Sizes that are numbers cost no more to compile than parameters do, and get the same patterns and results.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

#include <stdlib.h>

static const char *read_source(nt_job *job, const char *path) {
  char *text = NULL;
  FILE *file = fopen(nt_format(job, "%s/%s", SOURCE_FOLDER, path), "r");
  assert_true(file && getdelim(&text, &(size_t){0}, '\0', file) > 0 && fclose(file) == 0);
  return nt_keep_text(job, text);
}

// A kernel whose `int` parameters have become macros: `steps` for time, and `size` and the numbers after it for others.
static const char *with_literals(nt_job *job, const char *source, int steps, int size) {
  const char *function = strstr(source, "\nvoid "), *rest = strchr(function, '(') + 1, *macros = "";
  const int head = (int)(rest - function);
  char name[16];
  for (int length = 0; sscanf(rest, "int %15[a-z], %n", name, &length) == 1; rest += length)
    macros = nt_format(job, "%s#define %s %d\n", macros, name, name[0] == 't' ? steps : size++);
  assert_true(*macros);
  return nt_format(job, "%s%.*s%s", macros, head, function, rest);
}

// The first line of the output, which names the schedule.
static const char *schedule_of(nt_job *texts, const char *source, nt_options options) {
  enum { OPERATIONS = NT_MAX_ISL_OPERATIONS / 8 };
  nt_job job;
  nt_output output;
  nt_job_begin(&job, "f.c");
  isl_ctx_set_max_operations(job.isl, OPERATIONS);
  if (nt_compile(&job, (nt_source){source, strlen(source), "f.c"}, options, &output) != 0)
    fail_msg("%s\n%s", job.error.text, source);
  const char *line = nt_format(texts, "%.*s", (int)strcspn(output.code, "\n"), output.code);
  nt_job_end(&job);
  return line;
}

static void a_fixed_stencil_is_not_intricate(void **state) {
  (void)state;
  static const char *const words[] = {[NT_PLAIN] = "is plain", [NT_TILED] = "is tiled", [NT_TUNED] = "stencil"};
  nt_job job;
  nt_job_begin(&job, "f.c");
  const char *source = read_source(&job, "tests/tiler/faults/fixed-size-stencil.c");
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
    for (nt_schedule_choice schedule = 0; schedule < sizeof words / sizeof *words; schedule++)
      assert_non_null(
          strstr(schedule_of(&job, source, (nt_options){.target = target, .schedule = schedule}), words[schedule]));
  nt_job_end(&job);
}

static void the_kernels_keep_their_patterns(void **state) {
  (void)state;
  static const char *const kernels[] = {"2mm",       "atax", "fdtd-2d", "gemm",      "heat-3d",
                                        "jacobi-2d", "lu",   "mvt",     "seidel-2d", "syrk"};
  static const int sizes[] = {19, 66, 1000003}; // a product with sides of up to 16 is a map
  uint64_t seed = 1;
  for (size_t k = 0; k < sizeof kernels / sizeof *kernels; k++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *source = read_source(&job, nt_format(&job, "reference/polyhedral/%s.c", kernels[k]));
    const nt_options options = {.target = (nt_target)draw(&seed, 0, 1)};
    const char *pattern = schedule_of(&job, source, options);
    assert_string_equal(schedule_of(&job, with_literals(&job, source, draw(&seed, 2, 500), sizes[k % 3]), options),
                        pattern);
    nt_job_end(&job);
  }
}

static void every_variant_keeps_its_results(void **state) {
  (void)state;
  nt_job job;
  nt_job_begin(&job, "f.c");
  nest n;
  nest_load(&n, with_literals(&job, read_source(&job, "reference/polyhedral/jacobi-2d.c"), 3, 20),
            (nt_options){.skip_ablations = true});
  for (nt_target target = 0; target < NT_TARGET_COUNT; target++)
    for (const nm_tile_variant *variant = n.variants[target]; variant->name; variant++)
      assert_null(nest_compare(&n, variant, NULL, false));
  nest_unload(&n);
  nt_job_end(&job);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_fixed_stencil_is_not_intricate),
      cmocka_unit_test(the_kernels_keep_their_patterns),
      cmocka_unit_test(every_variant_keeps_its_results),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
