// An `if` on data gives the source's results, in statements that the patterns know.
#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/emit/text.h"

enum { RANDOM_NESTS = 2, LOOPS = 3 };

static const char *source_of(nt_job *job, const char *loops) {
  return nt_format(job,
                   "// nestmark: k -2..3\nvoid f(int n, int c, double x[n], double y[n], int k[n]) {\n"
                   "double s = 0, t = 0;\n#pragma scop\n%s\n#pragma endscop\n}",
                   loops);
}

static const char *name_of(const nt_leaves *leaves, const nt_access *access) {
  (void)leaves;
  return access->variable->source_name;
}

static void statements_are_as_a_person_would_write_them(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"if (x[i] > y[0]) y[0] = x[i];", "y = x > y ? x : y;"},
      {"if (k[i] > c) y[0] += x[i];", "y = k > c ? y + x : y;"}, // c has not become a size
      {"if (k[i]) y[i] = x[i]; else { y[i] = -x[i]; }", "y = k ? x : -x;"},
      {"double d = fabs(x[i]); if (d > y[0]) y[0] = d;", "y = fabs(x) > y ? fabs(x) : y;"},
      {"if (x[i] > y[0]) { k[0] = c; y[0] = x[i]; }", "k = x > y ? c : k; y = x > y ? x : y;"},
      // Neither scalar keeps a value from the iteration before.
      {"if (k[i]) { double u = x[i]; x[i] = y[i]; y[i] = u; }", "u = k ? x : (double)0; x = k ? y : x; y = k ? u : y;"},
      {"double u; if (k[i]) { u = x[i]; x[i] = y[i]; } else u = y[i]; y[i] = u;",
       "u = k ? x : (double)0; x = k ? y : x; u = k ? u : y; y = u;"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *source = source_of(&job, nt_format(&job, "for (int i = 0; i < n; i++) { %s }", cases[i][0]));
    const nt_scop *scop = nt_analyse(&job, (nt_source){source, strlen(source), "f.c"}, &(nt_hints){0});
    assert_non_null(scop);
    nt_texts texts = {0};
    NT_EACH (nt_statement *const, statement, scop->statements)
      NT_PUSH(&job, texts, nt_text_of_statement(&job, *statement, &(nt_leaves){.access = name_of}));
    assert_string_equal(nt_join(&job, texts, " "), cases[i][1]);
    nt_job_end(&job);
  }
}

static void nothing_runs_that_the_source_skips(void **state) {
  (void)state;
  nest n;
  nest_load_file(&n, SOURCE_FOLDER "/tests/tiler/nests/branches.c", (nt_options){.skip_tiled = true});
  assert_int_equal(nest_check(&n, 4, 70), 4);
  nest_unload(&n);
}

static const char *random_variable(uint64_t *seed) {
  static const char *const variables[] = {"x[i]", "y[i]", "k[i]", "s", "t", "s"};
  return variables[draw(seed, 0, 5)];
}

static const char *random_code(nt_job *job, uint64_t *seed, int depth) {
  const int kind = depth ? draw(seed, depth == 3, 5) : 0;
  const char *a = random_variable(seed), *b = random_variable(seed), *c = random_variable(seed);
  if (kind == 0)
    return nt_format(job, "%s = 0.25 * (%s - %s) + 0.5;", a, b, c);
  const char *first = random_code(job, seed, depth - 1), *second = random_code(job, seed, depth - 1);
  const char *const forms[] = {nt_format(job, "if (%s >= %s) { %s }", a, b, first),
                               nt_format(job, "if (%s > 0.5) { %s } else { %s }", a, first, second),
                               nt_format(job, "if (i %% 3) { %s } else if (%s < %s) { %s }", first, a, b, second),
                               nt_format(job, "if (%s <= %s) { double u = %s; %s %s = u; }", a, b, c, first, a),
                               nt_format(job, "%s %s", first, second)};
  return forms[kind - 1];
}

static void random_branches_keep_their_results(void **state) {
  (void)state;
  uint64_t seed = 1;
  for (int trial = 0; trial < RANDOM_NESTS; trial++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *loops = "";
    for (int l = 0; l < LOOPS; l++)
      loops =
          nt_format(&job, "%sfor (int i = 0; i < n; i++) { %s y[i] += s - t; }\n", loops, random_code(&job, &seed, 3));
    nest n;
    nest_load(&n, source_of(&job, loops), (nt_options){.skip_tiled = true});
    assert_int_equal(nest_check(&n, 3, 90), 3);
    nest_unload(&n);
    nt_job_end(&job);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(statements_are_as_a_person_would_write_them),
      cmocka_unit_test(nothing_runs_that_the_source_skips),
      cmocka_unit_test(random_branches_keep_their_results),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
