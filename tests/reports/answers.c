// The answers, the published ceilings, the end of a run, and the table for a paper.
#include "tests/reports/fixtures.h"

#include "driver/reports/answers.h"
#include "driver/reports/published/published.h"
#include "driver/reports/summary.h"
#include "driver/reports/verdict.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

static const char *answers_to(const fake_row *rows, int count) {
  write_record("r.jsonl", (fake_run){0}, rows, count);
  const nm_machine *machine = report_on("r.jsonl", (nm_selection){0})->machines;
  const nm_answers answers = nm_find_answers(&scratch, machine, machine->platforms);
  const char *text = "";
  for (int i = 0; i < answers.count; i++)
    text = nm_text_join(&scratch, text, " ", answers.sentence[i]);
  return text;
}

static void the_reshuffle_has_a_winner_only_beyond_the_intervals(void **state) {
  (void)state;
  fake_row rows[] = {{"reshuffle", "independent", .seconds = 8},
                     {"reshuffle", "split2", .seconds = 2, .spread = 0.02},
                     {"reshuffle", "soa", .seconds = 2.02},
                     {"reshuffle", "aos-tuned", "tuned", .seconds = 1.6},
                     {"reshuffle", "soa-tuned", "tuned", .seconds = 0.1, .flag = "disturbed"}};
  assert_string_equal(
      answers_to(rows, NM_LENGTH(rows)),
      "Reshuffle at 1000: AoS (aos-tuned) wins, by 1.25× over SoA (split2); the best classic mapping is "
      "SoA (split2), 4.0× over independent, with no difference from soa.");
  rows[3].spread = 0.3;
  assert_has(answers_to(rows, NM_LENGTH(rows)), "no difference between AoS (aos-tuned) and SoA (split2)");
}

static void launch_modes_are_answered_by_body_and_size(void **state) {
  (void)state;
  static const fake_row rows[] = {{"for.triad", "grid-stride", .size = "n=10", .bytes = 10, .seconds = 3},
                                  {"for.triad", "dynamic-blocks", .size = "n=10", .bytes = 10, .seconds = 2},
                                  {"for.triad", "grid-stride", .size = "n=268435456", .seconds = 1},
                                  {"for.triad", "dynamic-blocks", .size = "n=268435456", .seconds = 1.1},
                                  {"for.compute", "grid-stride", .seconds = 1, .spread = 0.2},
                                  {"for.compute", "dynamic-blocks", .seconds = 1.1}};
  assert_string_equal(answers_to(rows, NM_LENGTH(rows)),
                      "Launch modes: grid-stride wins for triad at 2^28 (1.10×); dynamic blocks win for triad at 10 "
                      "(1.50×); no difference for compute at 1000.");
}

static void each_step_is_set_against_the_variant_that_lacks_it(void **state) {
  (void)state;
  static const fake_row rows[] = {{"reduce.sum", "fold", .seconds = 6},
                                  {"reduce.sum", "atomic", "tuned", .seconds = 2},
                                  {"reduce.sum", "cub", "peer", .seconds = 1},
                                  {"poly.a", "plain", .seconds = 8},
                                  {"poly.a", "tiled", .spread = 0.05},
                                  {"poly.a", "tiled-full-grid", .seconds = 1.5},
                                  {"poly.a", "tiled-all-barriers", .seconds = 1.02},
                                  {"poly.b", "plain", .seconds = 0.5},
                                  {"poly.b", "tiled", .spread = 0.05},
                                  {"poly.b", "tiled-all-barriers", .seconds = 1.03}};
  assert_string_equal(answers_to(rows, NM_LENGTH(rows)),
                      "Against the fold, the tuned reductions give a speedup of 3.0×. "
                      "Tiling gives a speedup of 2.0× in the mean of 2 kernels; 1 faster (a 8.0×), 1 slower. "
                      "The effective grid gives a speedup of 1.50×. "
                      "The barrier pass gives no difference in any of 2 kernels.");
}

// Of a device of the published kind, whose ceiling has this share of the published rate.
static const char *normality(const nm_published_ceiling *published, double share) {
  const fake_row probe = {published->benchmark, .size = published->size, .bytes = 1e9 * share * published->rate.median};
  write_record("r.jsonl", (fake_run){0}, &probe, 1);
  const nm_machine *machine = report_on("r.jsonl", (nm_selection){0})->machines;
  assert_has(nm_judge_normality(&scratch, machine, machine->platforms), "No record of this model is published");
  machine->platforms->kind = published->kind;
  return nm_judge_normality(&scratch, machine, machine->platforms);
}

static void a_device_is_set_beside_the_published_one_of_its_model(void **state) {
  (void)state;
  const nm_published_ceiling *steady = nm_published_ceilings;
  while (steady->kind &&
         !(nm_text_equal(steady->benchmark, "ceiling.read") && steady->rate.high < 1.02 * steady->rate.low))
    steady++;
  assert_non_null(steady->kind);
  assert_has(normality(steady, 0.97), "This device is normal: 97% to 97%");
  assert_has(normality(steady, 0.8), "is slower than the published one of its model: read 80%.");
}

static const char *summary_of(const fake_row *rows, int count) {
  write_record("r.jsonl", (fake_run){0}, rows, count);
  const char *path = nm_pool_format(&scratch, "%s", getenv("PATH"));
  setenv("PATH", "/nowhere", 1); // plots have tests of their own
  FILE *out = capture();
  assert_int_equal(nm_summarise_run("r.jsonl", out, &(nm_error){""}), 0);
  setenv("PATH", path, 1);
  return captured(out);
}

static void a_run_prints_all_that_fits_and_a_missing_peer_once(void **state) {
  (void)state;
  static const char *const gpus[] = {NULL, "a", "b", "c", "d", "e", "f", "g", "h"};
  enum { KERNELS = 60, CEILINGS = 16 };
  fake_row *rows = nm_pool_allocate(&scratch, (size_t)NM_LENGTH(gpus) * (3 * KERNELS + CEILINGS), sizeof *rows),
           *next = rows;
  for (int g = 0; g < NM_LENGTH(gpus); g++) {
    for (int k = 0; k < KERNELS; k++) {
      const char *name = nm_pool_format(&scratch, "poly.k%d", k);
      *next++ = (fake_row){name, "plain", .gpu = gpus[g], .seconds = 2};
      *next++ = (fake_row){name, "tiled", .gpu = gpus[g]};
      *next++ = (fake_row){name,           "openblas",          "peer",
                           .gpu = gpus[g], .status = "skipped", .reason = "libopenblas.so.0: No such file"};
    }
    for (int c = 0; c < CEILINGS; c++)
      *next++ = (fake_row){nm_pool_format(&scratch, "ceiling.c%d", c), .gpu = gpus[g]};
  }
  const char *text = summary_of(rows, (int)(next - rows));
  assert_between(count_lines(text), 30, 72);
  assert_has(text, "Tiling gives a speedup of 2.0× in the mean of 60 kernels");
  assert_has(text, "ceiling.c15");
  assert_has(text, "the peer openblas did not run: install libopenblas0-pthread");
  assert_lacks(strstr(text, "the peer openblas") + 1, "the peer openblas");
  assert_has(summary_of(rows, 3), "speedup over CPU plain, 2.000 s");
  assert_lacks(summary_of(rows, 3), "No such file");
}

static void a_fragment_is_one_table_that_states_its_runs_and_hides_no_failure(void **state) {
  (void)state;
  static const fake_row rows[] = {{.variant = "fold", .gpu = "a", .size = "n=268435456", .seconds = 4},
                                  {.variant = "fold", .gpu = "a", .size = "n=8", .bytes = 8},
                                  {.variant = "new", .gpu = "a", .size = "n=268435456"},
                                  {.variant = "broken", .gpu = "a", .size = "n=268435456", .status = "wrong"}};
  write_record("all/1.jsonl", (fake_run){0}, rows, NM_LENGTH(rows));
  write_record("all/2.jsonl", (fake_run){0}, rows, 1);
  const nm_contents contents = {report_on("all", (nm_selection){0}), .detail = NM_DETAIL_FULL};
  FILE *out = capture();
  nm_compose_fragments(&(nm_document){out, &nm_latex_format}, &contents, (nm_column_choice){0});
  const char *text = captured(out);
  assert_has(text, "\\caption{Times of for.triad at n=2$^{28}$ on the GPU (G1). Medians of 1 to 2 runs, with 95\\% "
                   "intervals. Speedup is over GPU fold.}\n\\label{tab:nestmark-gpu}");
  assert_has(text, "4.000$\\times$");
  assert_has(text, "& wrong \\\\");
  assert_lacks(text, "documentclass");
}

static const char *fragment_of(const char *path, nm_detail detail) {
  nm_column_choice choice = {0};
  nm_error error;
  assert_int_equal(nm_columns_parse("benchmark,time", &choice, &error), 0);
  FILE *out = capture();
  nm_compose_fragments(&(nm_document){out, &nm_latex_format},
                       &(nm_contents){report_on(path, (nm_selection){0}), .detail = detail}, choice);
  return captured(out);
}

static void a_caption_is_a_sentence(void **state) {
  (void)state;
  static const fake_row rows[] = {{.variant = "new", .gpu = "a", .size = "n=8"},
                                  {.benchmark = "for.other", .variant = "new", .gpu = "a", .size = "m=8"}};
  write_record("one.jsonl", (fake_run){0}, rows, 1);
  write_record("two.jsonl", (fake_run){0}, rows, 2);
  assert_has(fragment_of("one.jsonl", NM_DETAIL_FULL),
             "{Times of for.triad (variant new) at n=8 on the GPU (G1). Medians of the samples in one run.");
  assert_has(fragment_of("one.jsonl", NM_DETAIL_FAMILIES), "{The fastest variant of for.triad (new) at n=8 on the GPU");
  assert_has(fragment_of("two.jsonl", NM_DETAIL_FULL), "{Times (variant new) at size 8 on the GPU");
  assert_has(fragment_of("two.jsonl", NM_DETAIL_FAMILIES), "{The fastest variants (new) at size 8 on the GPU");
}

static void a_gain_is_explained(void **state) {
  (void)state;
  static const fake_row rows[] = {{.variant = "plain"}, {.variant = "tiled", .gpu = "a"}};
  assert_has(summary_of(rows, 2), "Gain is the speedup over the first parallel variant");
  assert_lacks(summary_of(rows, 1), "Gain");
}

int main(void) {
  const struct CMUnitTest tests[] = {in_folder(the_reshuffle_has_a_winner_only_beyond_the_intervals),
                                     in_folder(launch_modes_are_answered_by_body_and_size),
                                     in_folder(each_step_is_set_against_the_variant_that_lacks_it),
                                     in_folder(a_device_is_set_beside_the_published_one_of_its_model),
                                     in_folder(a_run_prints_all_that_fits_and_a_missing_peer_once),
                                     in_folder(a_fragment_is_one_table_that_states_its_runs_and_hides_no_failure),
                                     in_folder(a_caption_is_a_sentence),
                                     in_folder(a_gain_is_explained)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
