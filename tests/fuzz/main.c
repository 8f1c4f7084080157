#include "tests/fuzz/fuzz.h"

#include <omp.h>

static const char *on_trial;

static void keeps_its_promises(void **state) {
  const fuzzed_reader *reader = *state;
  const char *seed = read_file(nm_pool_format(&scratch, "%s/%s", SEED_FOLDER, reader->seed));
  assert_true(reader->accepts(seed, seed));
  uint64_t random = 0;
  int accepted = 0;
  for (int trial = 0; trial < reader->trials; trial++) {
    on_trial = seed;
    for (int mistakes = 0; mistakes <= trial % 3; mistakes++)
      on_trial = mistyped(on_trial, reader->words, &random);
    accepted += reader->accepts(on_trial, seed);
  }
  on_trial = NULL;
  assert_between(accepted, 0.05 * reader->trials, 0.95 * reader->trials);
}

static int show_the_failure(void **state) {
  if (on_trial)
    fprintf(stderr, "The input was:\n%s\n", on_trial);
  on_trial = NULL;
  return leave_folder(state);
}

#define FUZZ(reader)                                                                                                   \
  { #reader, keeps_its_promises, enter_folder, show_the_failure, (void *)&(reader) }

int main(void) {
  // LLVM's OpenMP loads a C++ library as it starts, which would keep the stdout that a test has put in place.
  (void)omp_get_num_procs();
  const struct CMUnitTest tests[] = {FUZZ(nest_reader), FUZZ(program_reader), FUZZ(limits_reader),
                                     FUZZ(host_reader), FUZZ(number_reader),  FUZZ(record_reader)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
