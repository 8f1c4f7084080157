// Bad input gets its place and its cause; input as people save it gives what clean input does.
#include "tests/testing.h"
#include "tiler/tiler.h"

static nt_job texts;

// The code, or "error: " and the message.
static const char *compile_within(const char *source, nt_options options, unsigned long operations) {
  nt_job job;
  nt_output output;
  nt_job_begin(&job, "f.c");
  isl_ctx_set_max_operations(job.isl, operations);
  const bool failed = nt_compile(&job, (nt_source){source, strlen(source), "f.c"}, options, &output) != 0;
  const char *result = nt_format(&texts, "%s%s", failed ? "error: " : "", failed ? job.error.text : output.code);
  nt_job_end(&job);
  return result;
}

static const char *compile(const char *source) {
  return compile_within(source, (nt_options){0}, NT_MAX_ISL_OPERATIONS);
}

// The body is line 3.
static const char *in_function(const char *body) {
  return nt_format(
      &texts,
      "void f(int n, double a, double A[n][n], double x[n], int k[n]) {\n#pragma scop\n%s\n#pragma endscop\n}\n", body);
}

static void assert_refused(const char *source, const char *place, const char *cause) {
  const char *result = compile(source), *start = nt_format(&texts, "error: %s", place);
  if (strncmp(result, start, strlen(start)) != 0 || !strstr(result, cause))
    fail_msg("wanted %s ... %s, got %.200s", start, cause, result);
}

#define EACH_I "for (int i = 0; i < n; i++) " // 28 columns

static void bad_loops(void **state) {
  (void)state;
  static const char *const cases[][3] = {
      {"for (int i = 0; i < n * n; i++) x[0] = 1;", "3:23", "bound is not affine: it multiplies two variables"},
      {"for (int i = 0; i < k[0]; i++) x[0] = 1;", "3:21", "bound is not affine: it reads 'k'"},
      {"for (int i = 0; i < a; i++) x[0] = 1;", "3:21", "it is not an integer"},
      {"for (int i = 1; i < n; i *= 2) x[i] = 1;", "3:26", "step by a constant"},
      {"for (int i = 0; i < n; i--) x[0] = 1;", "3:19", "may never end"},
      {"for (unsigned i = n; i >= 0; i--) x[0] = 1;", "3:24", "its counter is unsigned"},
      {"for (unsigned char i = 9; i >= 0; i--) x[0] = 1;", "3:29", "its counter is unsigned"},
      {"for (int i = 0; i != n; i += 2) x[i] = 1;", "3:19", "may never end"},
      {EACH_I "x[i & 2] = 1;", "3:33", "it uses '&'"},
      {EACH_I "x[1 << i] = 1;", "3:33", "it uses '<<'"},
      {"int j = 0; " EACH_I "{ x[j] = 1; j = i; }", "3:44", "subscript is not affine: it reads 'j'"},
      {EACH_I "{ x[i] = 1; return; }", "3:41", "'return' is not static control"},
      {EACH_I "x[i * i] = 1;", "3:33", "subscript is not affine"},
      {EACH_I "x[k[i]] = 1;", "3:31", "subscript is not affine: it reads 'k'"},
      {EACH_I "x[i / n] = 1;", "3:33", "divides"},
      {"if (x[0] > 0) " EACH_I "x[i] = 1;", "3:15", "a loop cannot stand under the if of line 3"},
      {"if (a > 0) x[0] = 1; else { " EACH_I "x[i] = 1; }", "3:29", "not affine: it is not an integer"},
      {EACH_I "if (x[i] > 0) x[n] = 1;", "3:43", "out of bounds"},
      {EACH_I "if (x[i] > 0) x[i + 1] = 1; else x[i + 1] = 2;", "3:43", "out of bounds"},
      {EACH_I "if (x[i] > 0) x[k[i]] = 1;", "3:45", "subscript is not affine"},
      {EACH_I "if (x[i] > 0) i++;", "3:43", "cannot assign to the loop counter"},
      {EACH_I "*(x + i) = 1;", "3:29", "pointer arithmetic"},
      {EACH_I "x[i] = (x + 1)[i];", "3:37", "pointer arithmetic"},
      {EACH_I "x[i] = A[i];", "3:36", "'A' takes 2 subscripts, not 1"},
      {EACH_I "x[i + 1] = 1;", "3:29", "subscript 1 of 'x' goes out of bounds"},
      {EACH_I "x[i] = A[i][i - 1];", "3:36", "subscript 2 of 'A' goes out of bounds"},
      {EACH_I "x[2 * i] = 1;", "3:29", "out of bounds"},
      {EACH_I "x[i] = i > 0 ? x[i - 2] : 0;", "3:44", "out of bounds"},
      {EACH_I "{ x[i] = 1; i++; }", "3:41", "cannot assign to the loop counter 'i'"},
      {EACH_I "{ x[i] = 1; n = 2; }", "3:41", "cannot assign to the scalar parameter 'n'"},
      {EACH_I "x[i] = 1", "4:1", "expected ';', found '#pragma endscop'"},
      {EACH_I "x[i] = (1 + ;", "3:41", "expected an expression, found ';'"},
      {EACH_I "x[i] = b;", "3:36", "'b' is not a parameter"},
      {EACH_I "x[i] = rand();", "3:36", "cannot call 'rand'"},
      {EACH_I "x[i] = 1.0L;", "3:36", "'1.0L' is not"},
      {EACH_I "x[i] %= 2;", "3:34", "'%' takes integers"},
      {"int i; for (i = 0; i < n; i++) x[i] = 1; x[0] = i;", "3:49", "read outside its loop"},
      {"while (n) x[0] = 1;", "3:1", "'while' is not static control"},
      {"x[0] = 1; /* open", "3:11", "comment never ends"},
      {"double s = 1;", "2:1", "writes to no array"},
      {"x[0] = 1;\n#pragma scop", "4:1", "one '#pragma scop'"},
      {"#ifdef X\nx[0] = 1;\n#endif", "4:1", "cc -E"},
      {"x[0] = 1; // nestmark: y 0..1", "3:11", "'y' is not quick, standard, full, gpu or a parameter"},
      {"x[0] = 1; // nestmark: quick m=3", "3:11", "not a list of this function's sizes"},
      {"x[0] = 1; // nestmark: x dominant", "3:11", "only a floating-point matrix"},
      {"x[0] = 1; // nestmark: x 2..1", "3:11", "takes a range"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_refused(in_function(cases[i][0]), nt_format(&texts, "f.c:%s: ", cases[i][1]), cases[i][2]);
}

static void bad_files(void **state) {
  (void)state;
  assert_refused("", "f.c:1:1: ", "no scop");
  assert_refused("void f(double x[1]) {\n#pragma scop\nx[0] = 1;\n}", "f.c:2:1: ", "has no '#pragma endscop'");
  assert_refused("#pragma scop\n#pragma endscop\n", "f.c:1:1: ", "inside a function");
  assert_refused("void f(double *x) {\n#pragma scop\n#pragma endscop\n}", "f.c:1:15: ", "pointers are not supported");
  assert_refused("void f(double x[]) {\n#pragma scop\n#pragma endscop\n}", "f.c:1:17: ", "needs a size");
  assert_refused("int f(double x[1]) {\n#pragma scop\n#pragma endscop\n}", "f.c:1:1: ", "returns void");
  assert_refused(nt_format(&texts, "# 40 \"g.c\"\n%s", in_function("x[n] = 1;")), "g.c:42:1: ", "out of bounds");
}

static const char *repeated(const char *text, int times) {
  nt_texts copies = {0};
  while (copies.count < times)
    NT_PUSH(&texts, copies, text);
  return nt_join(&texts, copies, "");
}

// A source with `count` of something.
typedef const char *source_of(int count);

static const char *numbered(const char *before, const char *after, int count) {
  nt_texts copies = {0};
  while (copies.count < count)
    NT_PUSH(&texts, copies, nt_format(&texts, "%s%d%s", before, copies.count, after));
  return nt_join(&texts, copies, "");
}

static const char *after(const char *prelude, const char *body) {
  return nt_format(&texts, "%s\n%s", prelude, in_function(body));
}

static const char *bytes(int count) {
  const char *function = in_function("x[0] = 1;");
  return nt_format(&texts, "%s%*s", function, count - (int)strlen(function), "");
}

static const char *word_bytes(int count) {
  return in_function(nt_format(&texts, "x[0] = 1.%s;", repeated("0", count - 2)));
}

static const char *function_tokens(int count) {
  enum { OTHERS = 41 };
  return in_function(nt_format(&texts, "x[0] = 1;%s", repeated(";", count - OTHERS)));
}

static const char *typedefs(int count) {
  return after(numbered("typedef int t", ";", count), "x[0] = 1;");
}

static const char *macro_parameters(int count) {
  return after(nt_format(&texts, "#define M(%sq) q", numbered("p", ",", count - 1)),
               nt_format(&texts, "x[0] = M(%s1);", repeated(",", count - 1)));
}

static const char *nested_macros(int count) {
  return after("#define M(p) p", nt_format(&texts, "x[0] = %s1%s;", repeated("M(", count), repeated(")", count)));
}

static const char *parentheses(int count) {
  return in_function(nt_format(&texts, "x[0] = %s1%s;", repeated("(", count), repeated(")", count)));
}

static const char *loops(int count) {
  return in_function(nt_format(&texts, "%sx[0] = 1;", repeated(EACH_I, count)));
}

static const char *statements(int count) {
  return in_function(numbered("x[", "] = 1;", count));
}

static const char *variables(int count) {
  enum { PARAMETERS = 5 };
  return in_function(nt_format(&texts, "%sx[0] = 1;", numbered("int b", ";", count - PARAMETERS)));
}

static const char *dimensions(int count) {
  return in_function(nt_format(&texts, "double b%s; x[0] = 1;", repeated("[n]", count)));
}

static const char *nodes(int count) {
  return in_function(nt_format(&texts, "x[0] = %s1%s;", count % 2 ? "" : "-", repeated("+1", (count - 1) / 2)));
}

static void limits_are_as_stated(void **state) {
  (void)state;
  static const struct {
    source_of *source;
    int most;
    const char *cause;
  } limits[] = {{bytes, 4 << 20, "limit of 4 MiB"},
                {word_bytes, 1024, "limit of 1024 characters"},
                {function_tokens, 65536, "limit of 65536 tokens"},
                {typedefs, 4096, "limit of 4096 typedefs"},
                {macro_parameters, 128, "limit of 128 parameters"},
                {nested_macros, 128, "macros nest deeper than the limit of 128"},
                {parentheses, 124, "nests deeper than the limit of 128"},
                {loops, 12, "limit of 12"},
                {statements, 256, "limit of 256 statements"},
                {variables, 512, "limit of 512 variables"},
                {dimensions, 16, "limit of 16 dimensions"},
                {nodes, 4096, "limit of 4096 operators"}};
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
    const char *result =
        compile_within(limits[i].source(limits[i].most), (nt_options){.schedule = NT_PLAIN}, NT_MAX_ISL_OPERATIONS);
    if (strncmp(result, "error", 5) == 0)
      fail_msg("at the %s: %s", limits[i].cause, result);
    assert_refused(limits[i].source(limits[i].most + 1), "f.c:", limits[i].cause);
  }
}

static void nothing_nests_or_doubles_without_end(void **state) {
  (void)state;
  const char *nests[][2] = {{"x[0] = ", "("}, {"x[0] = ", "- "},      {"", "{"}, {"", "if (n) "}, {"", "x[0] = "},
                            {"", "x["},       {"x[0] = ", "1 ? 1 : "}};
  for (size_t i = 0; i < sizeof nests / sizeof *nests; i++)
    assert_refused(in_function(nt_format(&texts, "%s%s", nests[i][0], repeated(nests[i][1], 10000))),
                   "f.c:3:", "limit of 128");
  const char *macros = "#define M0 1", *locals = "int b0 = n;";
  for (int i = 1; i < 40; i++) {
    macros = nt_format(&texts, "%s\n#define M%d M%d + M%d", macros, i, i - 1, i - 1);
    locals = nt_format(&texts, "%s int b%d = b%d + b%d - n;", locals, i, i - 1, i - 1);
  }
  assert_refused(after(macros, "x[0] = M39;"), "f.c:43:8: ", "limit of 2097152 tokens");
  assert_refused(in_function(nt_format(&texts, "%s x[b39 - 1] = 1;", locals)), "f.c:3:", "the locals in it pass");
  assert_refused(after(nt_format(&texts, "#define M(p) %s", repeated("p ", 2000)), repeated("M() ", 2000)),
                 "f.c:4:", "limit of 2097152 tokens");
}

static const char stencil[] = "for (int t = 0; t < n; t++) for (int i = 1; i < n - 1; i++) { double s = x[i - 1]; s += "
                              "x[i + 1]; x[i] = s; }\n" EACH_I "for (int j = 0; j < n; j++) x[i] += A[i][j];";

// Wherever isl gives up, the tiler must say so.
static void limit_on_isl_is_met_cleanly(void **state) {
  (void)state;
  const nt_options products[] = {{.target = NT_OPENMP}, {.target = NT_CUDA}, {.product = NT_DESCRIPTOR}};
  for (int p = 0; p < 3; p++) {
    unsigned long operations = 50;
    for (const char *result;
         strncmp(result = compile_within(in_function(stencil), products[p], operations), "error", 5) == 0;
         operations += operations / 6)
      if (!strstr(result, "too intricate"))
        fail_msg("at %lu operations: %s", operations, result);
    assert_between(operations, 5000, NT_MAX_ISL_OPERATIONS / 10);
  }
}

static void saved_forms_give_the_same_code(void **state) {
  (void)state;
  const char *clean = compile("void f(int n, double x[n]) {\n#pragma scop\n" EACH_I "x[i] = 2;\n#pragma endscop\n}\n");
  assert_non_null(strstr(clean, "x[i] = 2;"));
  assert_string_equal(clean, compile("\xEF\xBB\xBF// \xC3\xA9\r\n\r\n#define TWO \\\r\n 2\r\nstatic void f(const int "
                                     "n, double x[restrict n + 0])\r\n{\r\n"
                                     "\t# pragma  scop // here\r\n#pragma omp parallel for\r\n" EACH_I
                                     "{ x[i] = (TWO); }\r\n#pragma endscop\r\n}"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bad_loops),
      cmocka_unit_test(bad_files),
      cmocka_unit_test(limits_are_as_stated),
      cmocka_unit_test(nothing_nests_or_doubles_without_end),
      cmocka_unit_test(limit_on_isl_is_met_cleanly),
      cmocka_unit_test(saved_forms_give_the_same_code),
  };
  nt_job_begin(&texts, "");
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  nt_job_end(&texts);
  return failures;
}
