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
      {"for (int i = 0; i < k[0]; i++) x[i] = 1;", "3:34", "the loop of 'i' has no affine bounds. A scatter"},
      {"for (double t = 0; t < 1; t += a) x[0] = 1;", "3:1", "must count with an integer"},
      {"for (double *p = x; p < x + n; p++) *p = 1;", "3:1", "must count with an integer"},
      {"for (int i = 0, j = 0; i < n; i++, j++) x[j] = 1;", "3:31", "must step only its counter"},
      {"int i = 0; for (; i < n; i++) x[i] = 1;", "3:12", "must set and step one counter"},
      {"for (int i = 1; i < n; i *= 2) x[i] = 1;", "3:26", "step by a constant"},
      {"for (int i = 0; i < n; i--) x[0] = 1;", "3:19", "may never end"},
      {"for (unsigned i = n; i >= 0; i--) x[0] = 1;", "3:24", "its counter is unsigned"},
      {"for (unsigned char i = 9; i >= 0; i--) x[0] = 1;", "3:29", "its counter is unsigned"},
      {"for (int i = 0; i != n; i += 2) x[i] = 1;", "3:19", "may never end"},
      {EACH_I "x[i & 2] = 1;", "3:33", "it uses '&'"},
      {EACH_I "x[1 << i] = 1;", "3:33", "it uses '<<'"},
      {"int j = 0; " EACH_I "{ x[j] = 1; j = i; }", "3:44", "subscript is not affine: it reads 'j'"},
      {EACH_I "{ x[i] = 1; return; }", "3:41", "'return' cannot leave a loop"},
      {EACH_I "x[i * i] = 1;", "3:33", "subscript is not affine"},
      {EACH_I "x[k[i]] = 1;", "3:31", "it reads 'k'. A scatter is not supported: write x[i]"},
      {EACH_I "x[i / n] = 1;", "3:33", "divides"},
      {EACH_I "if (x[i] > 0) x[n] = 1;", "3:43", "out of bounds"},
      {EACH_I "if (x[i] > 0) x[i + 1] = 1; else x[i + 1] = 2;", "3:43", "out of bounds"},
      {EACH_I "if (x[i] > 0) x[k[i]] = 1;", "3:45", "subscript is not affine"},
      {EACH_I "if (x[i] > 0) i++;", "3:43", "cannot assign to the loop counter"},
      {EACH_I "x[i] = A[i];", "3:36", "an address in 'A': give it every subscript"},
      {EACH_I "x[i] = x[i][i];", "3:36", "'x' has too many subscripts"},
      {EACH_I "*x++ = 1;", "3:31", "++ and -- must be statements of their own"},
      {EACH_I "{ *x = 1; x++; }", "3:1", "this loop moves 'x' on, and pointers can only be swapped"},
      {"double *p = x; if (a > 0) p = A[0]; *p = 1;", "3:38", "where 'p' points depends on the code before it"},
      {EACH_I "(i % 2 ? x : A[0])[i] = 1;", "3:38", "?: cannot choose a pointer"},
      {EACH_I "((float *)x)[i] = 1;", "3:39", "cannot change its type"},
      {EACH_I "x[i] = a > 0 ? a = 1 : 2;", "3:44", "nothing can be assigned within ?:"},
      {EACH_I "{ if (x[i] > 0) break; x[i] = 1; }", "3:45", "'break' leaves a loop without a known count"},
      {EACH_I "switch (k[i]) { default: x[i] = 1; }", "3:29", "'switch' is not supported: use if and else"},
      {"goto end; end: x[0] = 1;", "3:1", "'goto' is not supported"},
      {"do x[0] /= 2; while (x[0] > 1);", "3:1", "a 'do' loop has no known count"},
      {"static double s; x[0] = s;", "3:15", "'s' is static"},
      {"long double s = 1; x[0] = s;", "3:13", "'s' is a long double"},
      {"f(n, a, A, x, k);", "3:1", "'f' calls itself"},
      {EACH_I "x[i + 1] = 1;", "3:29", "subscript 1 of 'x' goes out of bounds"},
      {EACH_I "x[i] = A[i][i - 1];", "3:36", "subscript 2 of 'A' goes out of bounds"},
      {EACH_I "x[2 * i] = 1;", "3:29", "out of bounds"},
      {EACH_I "x[i] = i > 0 ? x[i - 2] : 0;", "3:44", "out of bounds"},
      {EACH_I "{ x[i] = 1; i++; }", "3:41", "cannot assign to the loop counter 'i'"},
      {EACH_I "x[i] = 1", "4:1", "expected ';', found '#pragma endscop'"},
      {EACH_I "x[i] = (1 + ;", "3:41", "expected an expression, found ';'"},
      {EACH_I "x[i] = b;", "3:36", "'b' is not declared"},
      {EACH_I "x[i] = rand();", "3:36", "cannot call 'rand'"},
      {EACH_I "x[i] = 1.0L;", "3:36", "'1.0L' is not"},
      {EACH_I "x[i] %= 2;", "3:34", "'%' takes integers"},
      {"int i; for (i = 0; i < n && i < 9; i++) x[i] = 1; x[0] = i;", "3:8", "'i' is read after this loop"},
      {"while (n) x[0] = 1;", "3:1", "a 'while' loop has no known count: use a for loop"},
      {"x[0] = 1; /* open", "3:11", "comment never ends"},
      {"double s = 1;", "2:1", "has no result"},
      {"x[0] = 1;\n#pragma scop", "2:1", "has no '#pragma endscop'"},
      {"#include \"absent.h\"", "3:10", "; give its folder with -I"},
      {"x[0] = 1; // nestmark: x[n]", "3:11", "only a pointer takes a length"},
      {"x[0] = 1; // nestmark: k 0..a", "3:11", "takes a range"},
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
  assert_refused("void f(int n) {\nif (n)\n#pragma scop\n;\n#pragma endscop\n}", "f.c:3:1: ", "must stand in a block");
  assert_refused(nt_format(&texts, "# 40 \"g.c\"\n%s", in_function("x[n] = 1;")), "g.c:42:1: ", "out of bounds");
}

// The parameters and what stands before the function are line 1, and the body is line 3.
static const char *with_head(const char *head, const char *body) {
  return nt_format(&texts, "%s {\n#pragma scop\n%s\n#pragma endscop\n}\n", head, body);
}

#define EACH_J "for (int j = 0; j < n; j++) "

static void bad_declarations(void **state) {
  (void)state;
  static const char *const cases[][4] = {
      {"void f(int n, double **A)", EACH_I "A[i][i] = 1;", "3:29", "'A' holds pointers: keep its rows in one block"},
      {"struct p { int id; double x; }; void f(int n, struct p *P)", EACH_I "P[i].x = 1;", "3:29",
       "'P' is a struct with members of several types"},
      {"void f(int n, volatile double *x)", "x[0] = 1;", "3:1", "'x' is volatile"},
      {"void f(int n, real *x)", "x[0] = 1;", "3:1", "'x' is of the unknown type 'real'"},
      {"static double x[9]; void f()", "x[0] = 1;", "1:15", "cannot reach the static variable 'x'"},
      {"void f(int n, double *x)", EACH_I "x[i] = x[i - 1];", "3:36", "this reaches before 'x'"},
      {"void f(int n, int m, double *x)", EACH_I EACH_J "x[i * n + j] = x[0], x[i * m + j] = 1;", "3:61",
       "do not all keep to rows of one length"},
      {"void f(int n, int all, double *x)", "for (int i = 0; i < all; i++) x[i] = 0;" EACH_I EACH_J "x[i * n + j]++;",
       "3:100", "give each a row and a column"},
      {"void f(int n, const double *x, int *k, double *y)", EACH_I "k[i] = i;" EACH_I "y[i] = x[k[i]];", "3:75",
       "depends on 'k', which the loops change"},
      {"double g(double v) { for (int i = 0; i < 3; i++) v *= v; return v; } void f(double *x)",
       "x[0] = x[1] > 0 ? g(x[1]) : 0;", "3:19", "call it in a statement of its own"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_refused(with_head(cases[i][0], cases[i][1]), nt_format(&texts, "f.c:%s: ", cases[i][2]), cases[i][3]);
  assert_refused("int g(void);\nvoid f(double *x) {\ng();\n#pragma scop\nx[0] = 1;\n#pragma endscop\n}",
                 "f.c:3:1: ", "--emit program takes the scop alone");
}

// The message holds a comment that is enough.
static void a_benchmark_asks_for_what_it_cannot_derive(void **state) {
  (void)state;
  const char *const cases[][2] = {
      {with_head("void f(int n, int *start, int *column, double *x, double *y)",
                 EACH_I "for (int k = start[i]; k < start[i + 1]; k++) y[i] += x[column[k]];"),
       "// nestmark: column[16 * n]; x[n]"},
      {with_head("void f(int n, int k[n], double x[3 * n], double y[n])", EACH_I "y[i] = x[3 * k[i]];"),
       "// nestmark: k 0..n"},
      {nt_format(&texts, "%s%s", with_head("void f(int *x)", "*x = 1;"), with_head("void g(int *x)", "*x = 2;")),
       "// nestmark: function f"}};
  const nt_options options = {.product = NT_DESCRIPTOR};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *message = compile_within(cases[i][0], options, NT_MAX_ISL_OPERATIONS);
    assert_string_equal(message + strlen(message) - strlen(cases[i][1]), cases[i][1]);
    assert_null(
        strstr(compile_within(nt_format(&texts, "%s%s", cases[i][0], cases[i][1]), options, NT_MAX_ISL_OPERATIONS),
               "error: "));
  }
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
  enum { OTHERS = 39 };
  return in_function(nt_format(&texts, "x[0] = 1;%s", repeated(";", count - OTHERS)));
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
  return in_function(nt_format(&texts, "%sx[0] = 1;", numbered("int b", " = n;", count - PARAMETERS)));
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
  const char *macros = nt_format(&texts, "#define M0 %s", repeated("1", 1000)), *locals = "int b0 = n;";
  const char *helpers = "int g0(int v) { return v; }";
  for (int i = 1; i < 40; i++) {
    macros = nt_format(&texts, "%s\n#define M%d M%d M%d", macros, i, i - 1, i - 1);
    helpers = nt_format(&texts, "%s int g%d(int v) { return g%d(g%d(v)); }", helpers, i, i - 1, i - 1);
    locals = nt_format(&texts, "%s int b%d = b%d + b%d - n;", locals, i, i - 1, i - 1);
  }
  assert_refused(after(macros, "x[0] = M39;"), "f.c:1:1: ", "limit of 16 MiB");
  assert_refused(after(helpers, "x[0] = g39(1);"), "f.c:", "limit of");
  assert_refused(in_function(nt_format(&texts, "%s x[b39 - 1] = 1;", locals)), "f.c:3:", "the locals in it pass");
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
      cmocka_unit_test(bad_declarations),
      cmocka_unit_test(a_benchmark_asks_for_what_it_cannot_derive),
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
