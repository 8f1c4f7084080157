// Whatever the source calls its variables, the output compiles and gives the source's results.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

#include <stdlib.h>

// A product, a sum over a matrix, a stencil and a relaxation. $1 to $9 stand for names.
static const char *const templates[] = {
    "void $1(int $2, double $3, double $4[$2][$2], const double $5[$2][$2]) {\n#pragma scop\n"
    "for (int $6 = 0; $6 < $2; $6++) for (int $7 = 0; $7 < $2; $7++) { double $9 = 0;\n"
    "for (int $8 = 0; $8 < $2; $8++) $9 += $5[$6][$8] * $5[$8][$7];\n"
    "$4[$6][$7] = $3 * $9; }\n#pragma endscop\n}",

    "void $1(int $2, double $3, const double $4[$2][$2], double $5[$2], double $8[$2]) {\n"
    "#pragma scop\nconst double $9 = sqrt($3);\n"
    "for (int $6 = 0; $6 < $2; $6++) for (int $7 = 0; $7 < $2; $7++) {\n"
    "$5[$6] += $9 * $4[$6][$7]; $8[$7] += $4[$6][$7]; }\n#pragma endscop\n}",

    "void $1(int $2, double $3, double $4[$2][$2], double $5[$2][$2], int $9) {\n#pragma scop\n"
    "for (int $8 = 0; $8 < $9; $8++) {\n"
    "for (int $6 = 1; $6 < $2; $6++) for (int $7 = 1; $7 < $2; $7++)\n"
    "$5[$6][$7] = $3 * ($4[$6 - 1][$7] - $4[$6][$7 - 1]);\n"
    "for (int $6 = 1; $6 < $2; $6++) for (int $7 = 1; $7 < $2; $7++)\n"
    "$4[$6][$7] += $5[$6][$7]; }\n#pragma endscop\n}",

    "void $1(int $2, double $3, double $4[$2][$2], const double $5[$2], int $9) {\n#pragma scop\n"
    "for (int $8 = 0; $8 < $9; $8++)\n"
    "for (int $6 = 1; $6 < $2; $6++) for (int $7 = 1; $7 < $2; $7++)\n"
    "$4[$6][$7] = $3 * ($4[$6 - 1][$7] - $4[$6][$7 - 1]) + $5[$6];\n#pragma endscop\n}",
};

enum { TEMPLATES = sizeof templates / sizeof *templates, NAMES = 9 };

static const char *const names[TEMPLATES][NAMES] = {
    {"div", "EOF", "I", "NULL", "nm", "threadIdx", "class", "int64_t", "errno"},
    {"norm", "max", "linux", "element", "real", "INT_MAX", "stdin", "row", "sqrtl"},
    {"y1", "dim3", "j0", "float2", "NM_TRY", "index", "min", "true", "nest_tuned_run"},
    {"main", "mod", "my_EOF", "EOF", "__restrict_", "size", "t", "not_eq", "size_t"},
};

static const char *source_of(nt_job *job, const char *template, const char *const *given) {
  nt_writer text;
  fputs("double sqrt(double);\n", nt_writer_open(&text));
  for (const char *at = template; *at; at++)
    if (*at == '$') {
      fputs(given[at[1] - '1'], text.stream);
      at++;
    } else {
      fputc(*at, text.stream);
    }
  return nt_writer_close(job, &text);
}

static void odd_names_keep_their_results(void **state) {
  (void)state;
  for (int t = 0; t < TEMPLATES; t++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    nest n;
    nest_load(&n, source_of(&job, templates[t], names[t]), (nt_options){.skip_tiled = t > 0});
    n.tolerance = 1e-12;
    for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
      assert_non_null(nest_variant(&n, target, "tuned"));
      for (const nm_tile_variant *variant = n.variants[target]; variant->name; variant++)
        assert_null(nest_compare(&n, variant, (int64_t[]){19, 3}, false));
    }
    nest_unload(&n);
    nt_job_end(&job);
  }
}

// The macros are those that this compiler defines, with the headers that the output may include.
static void no_macro_is_kept_as_a_name(void **state) {
  (void)state;
  FILE *macros = popen(MACROS_COMMAND, "r");
  assert_non_null(macros);
  nt_job job;
  nt_job_begin(&job, "f.c");
  int count = 0;
  for (char name[256], next; fscanf(macros, " #define %255[A-Za-z0-9_]%c", name, &next) == 2; count++) {
    // One with parameters is expanded only before a parenthesis, where no variable stands.
    if (next != '(' && strcmp(nt_legal_name(&job, name, "f"), name) == 0)
      fail_msg("%s is a macro", name);
    if (next != '\n')
      assert_int_equal(fscanf(macros, "%*[^\n]"), 0);
  }
  assert_int_equal(pclose(macros), 0);
  assert_true(count > 500);
  nt_job_end(&job);
}

static void ordinary_names_stay(void **state) {
  (void)state;
  static const char *const kept[] = {"i", "A", "NX", "Ez", "alpha", "y1", "x_1", "nmax", "index", "fish"};
  nt_job job;
  nt_job_begin(&job, "f.c");
  for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
    assert_string_equal(nt_legal_name(&job, kept[i], "f"), kept[i]);
  nt_job_end(&job);
}

// The grid's formula is found by a second isl context, which gets its sets as text.
static void a_size_may_be_a_keyword_of_isl(void **state) {
  (void)state;
  static const char source[] = "void f(int max, int mod, double A[max][mod]) {\n#pragma scop\n"
                               "for (int i = 0; i < max; i++) for (int j = 0; j < mod; j++) A[i][j] = 0;\n"
                               "#pragma endscop\n}";
  nt_job job;
  nt_output output;
  nt_job_begin(&job, "f.c");
  const nt_options options = {.target = NT_CUDA, .schedule = NT_PLAIN};
  assert_int_equal(nt_compile(&job, (nt_source){source, strlen(source), "f.c"}, options, &output), 0);
  assert_non_null(strstr(output.explanation, "grid.x = nm_min(256, (mod + 31) / 32)"));
  nt_job_end(&job);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(odd_names_keep_their_results),
      cmocka_unit_test(no_macro_is_kept_as_a_name),
      cmocka_unit_test(ordinary_names_stay),
      cmocka_unit_test(a_size_may_be_a_keyword_of_isl),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
