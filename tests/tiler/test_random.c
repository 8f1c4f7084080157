// Seeded random loop nests: every variant of both targets must give the source's results.
#include "tests/testing.h"
#include "tests/tiler/nest.h"

#include <stdlib.h>

enum { NESTS = 10, MAX_DEPTH = 3 };

typedef struct generator {
  nt_job *job;
  uint64_t state;
  int statements_left;
  bool has_temporary; // `s` is set at this point
} generator;

static const char *pick(generator *g, const char *const *choices) {
  int count = 0;
  while (choices[count])
    count++;
  return choices[draw(&g->state, 0, count - 1)];
}

#define PICK(g, ...) pick(g, (const char *const[]){__VA_ARGS__, NULL})

static const char *counter(generator *g, int depth) {
  return nt_format(g->job, "%c", 'i' + draw(&g->state, 0, depth - 1));
}

// Counters lie in [0, n + m], so this lies in [0, n + m + 2]. It is mostly the loop `usual`, as in real code.
static const char *subscript(generator *g, int depth, int usual) {
  const char *own = usual >= 0 && draw(&g->state, 0, 3) ? nt_format(g->job, "%c", 'i' + usual) : counter(g, depth);
  const int kind = draw(&g->state, 0, 15);
  return kind == 0 ? "1"
                   : nt_format(g->job, "%s%s%s", kind == 1 ? "n + m - " : "", own,
                               PICK(g, " + 1", " + 1", " + 1", "", " + 2"));
}

static const char *element(generator *g, int depth) {
  const char *column = subscript(g, depth, depth - 1);
  if (draw(&g->state, 0, 5) == 0)
    return nt_format(g->job, "x[%s]", column);
  const char *row = subscript(g, depth, depth - 2);
  return nt_format(g->job, "%s[%s][%s]", PICK(g, "A", "B", "C"), row, column);
}

static const char *statement(generator *g, int depth) {
  const char *first = element(g, depth), *second = g->has_temporary ? "s" : element(g, depth);
  const char *symbol = PICK(g, "=", "=", "+=", "-="), *target = element(g, depth);
  g->statements_left--;
  if (!g->has_temporary && draw(&g->state, 0, 5) == 0) {
    g->has_temporary = true;
    g->statements_left++;
    return nt_format(g->job, "s = %s;\n", first);
  }
  const char *text =
      nt_format(g->job, "%s %s 0.25 * %s + %s / 8 + %s;\n", g->has_temporary && symbol[0] == '+' ? "s" : target, symbol,
                first, second, counter(g, depth));
  if (draw(&g->state, 0, 6) > 0)
    return text;
  const char *left = counter(g, depth), *test = PICK(g, "> 1", "% 2 == 0", "+ 2 < m", "!= i", "<= n / 2");
  return nt_format(g->job, "if (%s %s) %s", left, test, text);
}

static const char *loop(generator *g, int depth) {
  const char name = (char)('i' + depth), *outer = depth ? counter(g, depth) : "1";
  const char *low = PICK(g, "0", "0", "0", "1", outer), *high = PICK(g, "n", "n", "m", "m", depth ? outer : "n");
  const int kind = draw(&g->state, 0, 9);
  const char *text = kind == 0 ? nt_format(g->job, "for (int %c = %s; %c >= %s; %c--) {\n", name, high, name, low, name)
                               : nt_format(g->job, "for (int %c = %s; %c < %s; %c += %d) {\n", name, low, name, high,
                                           name, kind == 1 ? 2 : 1);
  const bool had_temporary = g->has_temporary;
  const int wanted = g->statements_left - draw(&g->state, 1, 2);
  do {
    const bool deeper = depth + 1 < MAX_DEPTH && draw(&g->state, 0, 3) > depth;
    text = nt_format(g->job, "%s%s", text, deeper ? loop(g, depth + 1) : statement(g, depth + 1));
  } while (g->statements_left > wanted && g->statements_left > 0);
  g->has_temporary = had_temporary;
  return nt_format(g->job, "%s}\n", text);
}

static const char *random_source(generator *g) {
  const char *body = "";
  for (g->statements_left = draw(&g->state, 1, 3); g->statements_left > 0;)
    body = nt_format(g->job, "%s%s", body, loop(g, 0));
  return nt_format(g->job,
                   "#define N (n + m + 3)\n"
                   "void f(int n, int m, double A[N][N], double B[N][N], double C[N][N], double x[N], double y[1]) {\n"
                   "double s;\n#pragma scop\ny[0] = 1;\n%s#pragma endscop\n}\n",
                   body);
}

static int first_seed = 0, end_seed = NESTS;

static void random_nests_match_their_source(void **state) {
  (void)state;
  for (int seed = first_seed; seed < end_seed; seed++) {
    nt_job texts;
    nt_job_begin(&texts, "");
    generator g = {&texts, .state = (uint64_t)seed << 32};
    const char *source = random_source(&g);
    // Small tiles on a small grid reach partial tiles, full ones and wrapping at sizes that run quickly.
    const nt_options options = {.tile = {seed % 4 ? 2 : 0, {draw(&g.state, 2, 5), draw(&g.state, 2, 5)}},
                                .grid = {2, {3, 2}}};
    nest n;
    nest_load_optimised(&n, source, options, seed);
    assert_int_equal(nest_check(&n, 4, options.tile.count ? 14 : 40), 4);
    nest_unload(&n);
    nt_job_end(&texts);
  }
}

// `test_tiler_random FIRST END` tries other seeds.
int main(int count, char **words) {
  if (count == 3)
    first_seed = (int)strtol(words[1], NULL, 10), end_seed = (int)strtol(words[2], NULL, 10);
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_nests_match_their_source)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
