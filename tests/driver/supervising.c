// A benchmark whose variants misbehave in every way, through the real supervisor and workers. Each must cost only its
// own row.
#include "tests/testing.h"

#include "driver/measuring/supervisor.h"
#include "driver/measuring/trial.h"
#include "suite/inputs.h"

#include <jansson.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OUT, IN, N = 1000 };

static void doubles_input(const nm_call *call) {
  for (int i = 0; i < N; i++)
    ((double *)call->array[OUT])[i] = 2 * ((const double *)call->array[IN])[i];
}

static int behave(const nm_call *call, nm_error *error) {
  const char *name = call->variant->name;
  double *out = call->array[OUT];
  const int calls_before = (*(int *)call->scratch)++;
  if (strcmp(name, "lazy") == 0 && calls_before > 0)
    return 0;
  doubles_input(call);
  if (strcmp(name, "crashes") == 0)
    raise(SIGKILL);
  else if (strcmp(name, "exits") == 0)
    _exit(0);
  else if (strcmp(name, "hangs") == 0 && calls_before > 0)
    pause();
  else if (strcmp(name, "fails") == 0)
    return nm_fail(error, "no luck");
  else if (strcmp(name, "overruns") == 0)
    out[N] = 0;
  else if (strcmp(name, "underruns") == 0)
    out[-1] = 0;
  else if (strcmp(name, "spills") == 0)
    ((int *)call->scratch)[1] = 0;
  else if (strcmp(name, "tramples") == 0)
    out[0] = ((double *)call->array[IN])[7] = 0;
  else if (strcmp(name, "narrow") == 0 && call->problem->input_set == 1)
    out[3] = 0;
  return 0;
}

static size_t one_counter(const nm_call *call) {
  (void)call;
  return sizeof(int);
}

static int describe(const nm_benchmark *benchmark, nm_problem *problem, nm_error *error) {
  (void)error;
  nm_array arrays[] = {nm_output("out", NM_F64, N, 0), nm_input("in", NM_F64, N, nm_fill_uniform, 1, 2)};
  if (benchmark->context) // in place
    arrays[OUT] = (nm_array){"out", NM_F64, NM_IN_OUT, 1, {N}, .fill = nm_fill_uniform, .low = 1, .high = 2};
  nm_problem_set_arrays(problem, arrays, NM_LENGTH(arrays));
  return 0;
}

static void squares_in_place(const nm_call *call) {
  for (double *x = call->array[OUT]; x < (double *)call->array[OUT] + N; x++)
    *x *= *x;
}

static void changes_nothing(const nm_call *call) {
  (void)call;
}

static int run_in_place(const nm_call *call, nm_error *error) {
  for (const double *x = call->array[OUT]; x < (double *)call->array[OUT] + N; x++)
    if (*x > 2)
      return nm_fail(error, "the input was not restored");
  squares_in_place(call);
  return 0;
}

// A variant's name, its status, and a part of its reason.
static const char *const expectations[][3] = {
    {"first", "pass", ""},
    {"lazy", "wrong", "after timing: out[0] is nan"},
    {"crashes", "error", "ended by a signal"},
    {"exits", "error", "exited with status 0"},
    {"hangs", "error", "timed out"},
    {"fails", "error", "no luck"},
    {"overruns", "wrong", "1 bytes beyond the end of out"},
    {"underruns", "wrong", "8 bytes before the start of out"},
    {"spills", "wrong", "its scratch memory"},
    {"tramples", "wrong", "out[0] is 0"},
    {"narrow", "wrong", "on input set 1"},
    {"last", "pass", ""},
    {"in-place", "pass", ""},
    {"vacuous", "inconclusive", "a variant that did nothing would pass"},
};

static json_t *find_row(const char *path, const char *variant) {
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  json_t *found = NULL;
  for (json_t *line; (line = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(line)) {
    const char *name = json_string_value(json_object_get(line, "variant"));
    if (name && strcmp(name, variant) == 0) {
      assert_null(found);
      found = json_incref(line);
    }
  }
  fclose(file);
  assert_non_null(found);
  return found;
}

static void check_rows(const char *path) {
  for (int v = 0; v < NM_LENGTH(expectations); v++) {
    json_t *row = find_row(path, expectations[v][0]);
    const char *status = "", *reason = "", *timing = "";
    json_t *samples = NULL;
    json_unpack(row, "{ss s?s s?s so}", "status", &status, "reason", &reason, "timing", &timing, "samples_s", &samples);
    if (strcmp(status, expectations[v][1]) != 0 || !strstr(reason, expectations[v][2]))
      fail_msg("%s is %s: %s", expectations[v][0], status, reason);
    assert_int_equal(json_array_size(samples) > 0, strcmp(status, "pass") == 0);
    assert_int_equal(strcmp(timing, "single") == 0, strcmp(expectations[v][0], "in-place") == 0);
    json_decref(row);
  }
}

// Returns the record's path, which is valid until the next call.
static const char *supervise(const nm_registry *registry, nm_exit_code expected) {
  static nm_hardware hardware;
  static char path[256];
  const nm_request request = {.backends[NM_OPENMP] = true, .threads = 1, .timeout = 2, .fault = NM_NO_FAULT};
  nm_plan plan;
  nm_writer writer;
  nm_exit_code verdict;
  nm_error error;
  assert_int_equal(nm_hardware_probe(&request, &hardware, &error), 0);
  assert_int_equal(nm_plan_make(&request, &hardware, registry, &plan, &error), 0);
  assert_int_equal(nm_writer_open(&writer, ".", &plan, &(nm_provenance){.isa = "generic"}, &error), 0);
  assert_int_equal(nm_supervise(&plan, &writer, &verdict, &error), 0);
  assert_int_equal(verdict, expected);
  assert_int_equal(writer.file.rows, plan.row_count);
  snprintf(path, sizeof path, "%s", writer.path);
  nm_writer_close(&writer);
  nm_plan_free(&plan);
  return path;
}

static void each_fault_costs_one_row(void **state) {
  (void)state;
  static nm_variant variants[NM_LENGTH(expectations)];
  static const nm_variant in_place[] = {{"in-place", .run = run_in_place}, {0}};
  for (int v = 0; v < NM_LENGTH(expectations) - 2; v++)
    variants[v] = (nm_variant){expectations[v][0], .run = behave, .scratch_bytes = one_counter};
  static const nm_benchmark unruly = {"unruly",
                                      .extents = {"n"},
                                      .sizes.quick = "1000",
                                      .describe = describe,
                                      .reference = doubles_input,
                                      .variants = {variants},
                                      .extra_input_sets = 1};
  static const nm_benchmark squaring = {"squaring",
                                        .extents = {"n"},
                                        .sizes.quick = "1000",
                                        .context = "in place",
                                        .describe = describe,
                                        .reference = squares_in_place,
                                        .variants = {in_place}};
  static const nm_variant vacuous[] = {{"vacuous", .run = run_in_place}, {0}};
  static nm_benchmark idle;
  idle = squaring;
  idle.name = "idle";
  idle.reference = changes_nothing;
  idle.variants[NM_OPENMP] = vacuous;
  static const nm_registry registry = {{&unruly, &squaring, &idle}, 3};
  const char *path = supervise(&registry, NM_EXIT_FAILED);
  check_rows(path);
  remove(path);
}

static bool row_has_run, probe_breaks;

static int run_row(const nm_call *call, nm_error *error) {
  (void)error;
  row_has_run = true;
  doubles_input(call);
  return 0;
}

// The machine has slowed by the time that the row runs.
static int run_probe(const nm_call *call, nm_error *error) {
  (void)error;
  for (const double start = nm_now(); row_has_run && nm_now() - start < 1e-3;)
    continue;
  if (!row_has_run || !probe_breaks)
    doubles_input(call);
  return 0;
}

static void a_ceiling_is_sampled_and_validated_in_turn_with_its_row(void **state) {
  (void)state;
  static const nm_variant rows[] = {{"row", .run = run_row}, {0}}, probes[] = {{"probe", .run = run_probe}, {0}};
  static const nm_benchmark ceiling = {"ceiling.a",          .extents = {"n"},           .sizes.quick = "1000",
                                       .describe = describe, .reference = doubles_input, .variants = {probes}};
  static nm_benchmark judged;
  judged = ceiling;
  judged.name = "judged";
  judged.ceilings[0] = ceiling.name;
  judged.variants[NM_OPENMP] = rows;
  static const nm_registry registry = {{&judged, &ceiling}, 2};
  for (int breaks = 0; breaks < 2; breaks++) {
    probe_breaks = breaks;
    const char *path = supervise(&registry, breaks ? NM_EXIT_FAILED : NM_EXIT_PASSED), *reason = "";
    json_t *row = find_row(path, "row"), *samples = NULL;
    json_unpack(row, "{s?s s?{so}}", "reason", &reason, "ceiling_in_turn", "samples_s", &samples);
    assert_int_equal(strstr(reason, "ceiling.a/probe, sampled in turn with it: out[0]") != NULL, breaks);
    // On a busy machine all its samples may have been disturbed.
    assert_true(!samples || json_number_value(json_array_get(samples, 0)) >= 1e-3);
    assert_true(!breaks || !samples);
    json_decref(row);
    remove(path);
  }
}

// Otherwise a ceiling, which always follows other arrays, would be the only one to start with nothing in the cache.
static void a_cpu_reloads_arrays_that_exceed_its_caches(void **state) {
  (void)state;
  static const nm_variant rows[] = {{"row", .run = run_row}, {0}};
  static const nm_benchmark large = {"large", .extents = {"n"}, .describe = describe, .reference = doubles_input};
  static nm_device_info cpus[NM_MAX_DEVICES];
  static nm_workload workload;
  static nm_placement placement;
  const nm_case of = {.benchmark = &large, .extent = {N}};
  nm_device cpu;
  nm_trial trial;
  nm_error error;
  assert_true(nm_backend_get(NM_OPENMP)->list(1, cpus, &error) > 0);
  assert_int_equal(nm_backend_get(NM_OPENMP)->open(cpus, &cpu, &error), 0);
  cpu.info.cache[NM_CACHE_LEVELS - 1].bytes = 64;
  cpu.info.cache[NM_CACHE_LEVELS - 1].count = 1;
  assert_int_equal(nm_workload_create(&workload, &of, 0, 1, &cpu, &error), 0);
  assert_false(nm_problem_is_cached(&workload.problem, nm_device_cache_bytes(&cpu.info)));
  assert_int_equal(nm_placement_create(&placement, &workload, &cpu, &error), 0);
  assert_int_equal(nm_trial_create(&trial, &(nm_row){&of, &cpu.info, .variant = rows}, &placement), 0);
  row_has_run = false;
  assert_int_equal(nm_trial_rewarm(&trial), 0);
  assert_true(row_has_run);
  nm_trial_free(&trial);
  nm_placement_free(&placement);
  nm_workload_free(&workload);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_fault_costs_one_row),
                                     cmocka_unit_test(a_ceiling_is_sampled_and_validated_in_turn_with_its_row),
                                     cmocka_unit_test(a_cpu_reloads_arrays_that_exceed_its_caches)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
