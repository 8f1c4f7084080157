// What the tests of the recurrence patterns share.
#pragma once

#include "tests/testing.h"
#include "tests/tiler/nest.h"
#include "tiler/patterns/recurrence/wavefront.h"

#include <nestmark/indices.h>

typedef struct verdict {
  const char *loops;
  const char *objection; // a part of it; NULL if the loops are taken
} verdict;

static inline void check_verdicts(const nt_pattern *pattern, const verdict *verdicts, size_t count) {
  for (const verdict *v = verdicts; v < verdicts + count; v++) {
    nt_job job;
    nt_job_begin(&job, "f.c");
    const char *text = nt_format(&job,
                                 "void f(int n, double A[n][n], double B[n][n], int N[n][n]) {\ndouble w = 0;\n"
                                 "#pragma scop\n%s\n#pragma endscop\n}",
                                 v->loops);
    const char *objection = nest_objections(&job, pattern, text);
    if (nt_job_failed(&job) || (v->objection ? !objection || !strstr(objection, v->objection) : objection != NULL))
      fail_msg("%s\n%s", job.failed ? job.error.text : objection ? objection : "taken", v->loops);
    nt_job_end(&job);
  }
}

#define FOR(counter, first, limit) "for (int " #counter " = " #first "; " #counter " < " #limit "; " #counter "++) "
#define CHECK_VERDICTS(pattern, verdicts) check_verdicts(&(pattern), verdicts, sizeof(verdicts) / sizeof *(verdicts))

typedef int64_t trial[3]; // sizes

enum { LARGEST_ON_SHIM = 140 };

// `tolerances` has one for each target.
static inline void check_nest(const char *path, const char *schedule, const double *tolerances, const trial *trials,
                              size_t count) {
  nest n;
  char whole[4096];
  snprintf(whole, sizeof whole, "%s/%s", SOURCE_FOLDER, path);
  nest_load_file(&n, whole, (nt_options){.skip_tiled = true});
  for (int target = 0; target < NT_TARGET_COUNT; target++) {
    assert_non_null(strstr(n.code[target], nt_format(&n.job, "recurrence/%s", schedule)));
    n.tolerance = tolerances[target];
    for (size_t run = 0; run < 2 * count; run++) {
      const int64_t *sizes = trials[run / 2];
      n.env.units = run % 2 ? 5 : 1; // which also changes the size of the CPU's tiles
      const bool skipped =
          target == NT_CUDA && (nm_max(sizes[0], sizes[1]) > LARGEST_ON_SHIM || run % 2 != run / 2 % 2);
      const char *failure = skipped ? NULL : nest_compare(&n, nest_variant(&n, target, "tuned"), sizes, run % 2);
      if (failure)
        fail_msg("%s, target %d, trial %zu, %d units: %s", path, target, run / 2, n.env.units, failure);
    }
  }
  nest_unload(&n);
}

#define TRIALS(...) (const trial[]){__VA_ARGS__}, sizeof((trial[]){__VA_ARGS__}) / sizeof(trial)
// In the first, only the CPU may reorder arithmetic.
#define CHECK_NEST(path, schedule, tolerance, ...)                                                                     \
  check_nest(path, schedule, (const double[]){tolerance, 0}, TRIALS(__VA_ARGS__))
#define CHECK_REORDERED_NEST(path, schedule, tolerance, ...)                                                           \
  check_nest(path, schedule, (const double[]){tolerance, tolerance}, TRIALS(__VA_ARGS__))
#define NEST(name) "tests/tiler/wavefront/" name ".c"
