// Seeded nests in and around each pattern (patterns.grammar), optimised, on whole numbers: however `tuned` reorders
// their sums, it must give exactly the source's results.
#include "tests/testing.h"
#include "tests/tiler/grammar.h"
#include "tests/tiler/nest.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { NESTS = 7, TRIALS = 6 };

static const char extent_letters[] = "nmptoq";

// The declaration of the array whose name this word is; NULL if it is none.
static const char *declaration_of(nt_job *job, const char *word) {
  static const char *const extents[] = {"n", "m", "p", "steps", "1", "3"};
  const char *type = *word == 'u' ? "unsigned" : *word == 'f' ? "float" : *word == 'b' ? "signed char" : "T";
  const char *text = nt_format(job, "%s %s", type, word), *at = word + (*type != 'T');
  for (; *at && strchr(extent_letters, *at); at += at[1] == 'h' || at[1] == 'd' ? 2 : 1)
    text = nt_format(job, "%s[%s%s%s]", text, at[1] == 'd' ? "2 * " : "",
                     extents[strchr(extent_letters, *at) - extent_letters],
                     at[1] == 'h'   ? " + 4"
                     : at[1] == 'd' ? " + 1"
                                    : "");
  return strchr(text, '[') && isdigit(at[0]) && !at[1] ? text : NULL;
}

// Narrow inputs keep long chains exact, and wide ones show a term that a maximum has missed.
static const char *input_hint(nt_job *job, const char *name, bool wide) {
  const int most = wide ? 60 : 2;
  return strchr(name, '9') ? nt_format(job, "%s -1..1; %s dominant", name, name)
                           : nt_format(job, "%s %d..%d", name, *name == 'u' ? 0 : -most, most);
}

static const char *random_source(nt_job *job, int seed) {
  const char *text = grammar_expand(job, SOURCE_FOLDER "/tests/tiler/patterns.grammar", "nest", (uint64_t)seed << 32);
  const char *body = strchr(text, ';') + 1, *parameters = "", *hints = "";
  for (const char *at = body; *at;) {
    const int length = (int)strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789");
    const char *word = nt_format(job, "%.*s", length, at), *declaration = declaration_of(job, word);
    if (declaration && !strstr(parameters, declaration)) {
      parameters = nt_format(job, "%s, %s", parameters, declaration);
      hints = nt_format(job, "%s; %s", hints, input_hint(job, word, seed % 2));
    }
    at += length ? length : 1;
  }
  return nt_format(job,
                   "// nestmark: alpha 3%s\n#include <math.h>\n#include <stdlib.h>\n"
                   "#define MIN(a, b) ((a) < (b) ? (a) : (b))\n#define MAX(a, b) ((a) > (b) ? (a) : (b))\n"
                   "#define FMA(a, b, c) ((a) * (b) + (c))\n%.*s\n"
                   "void nest(int steps, int n, int m, int p, T alpha%s) {\n#pragma scop\n%s\n#pragma endscop\n}\n",
                   hints, (int)(body - text), text, parameters, body);
}

static double cost_of(const nm_tile_descriptor *d, const int64_t *sizes) {
  int64_t extents[NM_MAX_ARRAYS][NM_TILE_MAX_RANK];
  if (d->shape(sizes, extents))
    return INFINITY;
  double cost = d->count(sizes).instances;
  for (int a = 0; a < d->array_count; a++) {
    double elements = 4;
    for (int k = 0; k < d->arrays[a].rank; k++)
      elements *= (double)extents[a][k];
    cost += elements;
  }
  return cost;
}

// Raises random sizes until the next rise would cost too much. So some come out long and others short.
static void draw_sizes(const nm_tile_descriptor *d, uint64_t *seed, double most, int64_t *sizes) {
  const bool lopsided = draw(seed, 0, 1), round = draw(seed, 0, 3) == 0;
  const int favoured = draw(seed, 0, d->size_count);
  for (int e = 0; e < d->size_count; e++)
    sizes[e] = draw(seed, 1, 7);
  for (int rise = 0; rise < 60 && d->size_count; rise++) {
    const int e = (lopsided && draw(seed, 0, 3) ? favoured : draw(seed, 0, 11)) % d->size_count;
    const int64_t before = sizes[e];
    sizes[e] += draw(seed, 1, (int)before);
    sizes[e] = round && sizes[e] > 16 ? sizes[e] / 16 * 16 : sizes[e];
    if (sizes[e] > (strcmp(d->size_names[e], "steps") == 0 ? 4 + 6 * favoured : 1 << 20) || cost_of(d, sizes) > most)
      sizes[e] = before;
  }
}

typedef struct tally {
  int judged, inconclusive;
} tally;

static void try_sizes(nest *n, nt_target target, int trial, uint64_t *seed, tally *count) {
  // The shim is slow. The largest sizes are those at which threads take over.
  static const double most[NT_TARGET_COUNT][TRIALS] = {{0, 2e3, 3e4, 2e5, 1e6, 3e6}, {0, 1e3, 1e4, 3e4, 1e5, 3e5}};
  static const int units[] = {1, 2, 3, 5};
  int64_t sizes[NM_MAX_EXTENTS];
  draw_sizes(n->descriptor, seed, most[target][trial], sizes);
  if (isinf(cost_of(n->descriptor, sizes)))
    return;
  print_message("  at%s\n", nest_size_text(n, sizes)); // a crash would not say
  n->env.units = units[draw(seed, 0, 3)];
  for (int level = 0; level < NM_TILE_CACHE_LEVELS; level++)
    n->env.cache_bytes[level] = (int64_t)1024 << (4 * level + draw(seed, 0, 6));
  for (const nm_tile_variant *variant = n->variants[target]; variant->name; variant++) {
    if (!variant->tuned && trial > TRIALS / 2)
      continue;
    const char *failure = nest_judge(n, target, variant, sizes, trial % 2);
    count->inconclusive += failure == nest_inconclusive;
    count->judged += !failure;
    if (failure && failure != nest_inconclusive)
      fail_msg("%s %s at%s on %d units: %s\n%s", target == NT_CUDA ? "cuda" : "openmp", variant->name,
               nest_size_text(n, sizes), n->env.units, failure, n->source);
  }
}

static int first_seed = 0, end_seed = NESTS;

static void nests_around_the_patterns_match_their_source(void **state) {
  (void)state;
  tally count = {0};
  for (int seed = first_seed; seed < end_seed; seed++) {
    nt_job texts;
    nt_job_begin(&texts, "");
    nest n;
    // A tile with a negative number launches the whole requested grid, which is too much for the shim unless it is
    // small.
    nest_load_optimised(&n, random_source(&texts, seed), (nt_options){.grid = {2, {5, 3}}, .skip_tiled = true}, seed);
    n.whole = true;
    uint64_t sizes_seed = (uint64_t)seed << 32;
    for (nt_target target = 0; target < NT_TARGET_COUNT; target++) {
      const char *schedule = strstr(n.explanation[target], "Schedule: tuned");
      print_message("seed %d: %.*s\n", seed, (int)strcspn(schedule, "\n"), schedule);
      for (int trial = 0; trial < TRIALS; trial++)
        try_sizes(&n, target, trial, &sizes_seed, &count);
    }
    nest_unload(&n);
    nt_job_end(&texts);
  }
  print_message("%d runs agree, and %d could not be judged\n", count.judged, count.inconclusive);
  assert_true(count.judged > count.inconclusive);
}

// `test_tiler_patterns FIRST END` tries other seeds, and `test_tiler_patterns SEED` prints that seed's nest.
int main(int count, char **words) {
  first_seed = count > 1 ? (int)strtol(words[1], NULL, 10) : first_seed;
  end_seed = count > 2 ? (int)strtol(words[2], NULL, 10) : end_seed;
  if (count == 2) {
    nt_job job;
    nt_job_begin(&job, "");
    fputs(random_source(&job, first_seed), stdout);
    nt_job_end(&job);
    return 0;
  }
  const struct CMUnitTest tests[] = {cmocka_unit_test(nests_around_the_patterns_match_their_source)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
