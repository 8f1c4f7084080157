// What people type into a spreadsheet or a command line.
#include "driver/fleet/hostlist.h"
#include "driver/fleet/limits.h"
#include "driver/planning/plan.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

static const nm_registry *benchmarks(void) {
  static nm_registry registry;
  if (!registry.count)
    nm_registry_load(0, &registry);
  return &registry;
}

// Limits can be met and can be missed; a refusal has a line.
static bool accepts_limits(const char *text, const char *seed) {
  (void)seed;
  write_file("limits.csv", text);
  nm_limits limits;
  nm_error error;
  const bool read = nm_limits_read("limits.csv", benchmarks(), &limits, &error) == 0;
  if (read)
    assert_true(limits.count > 0);
  else
    assert_true(strncmp(error.text, "limits.csv:", strlen("limits.csv:")) == 0 && !strchr(error.text, '\n'));
  for (int i = 0; read && i < limits.count; i++) {
    const nm_limit *limit = &limits.limit[i];
    assert_true(isfinite(limit->min) && limit->min <= limit->max && limit->max > 0);
    assert_true(limit->min > 0 || isfinite(limit->max));
  }
  nm_limits_free(&limits);
  return read;
}

const fuzzed_reader limits_reader = {
    "limits.csv", ", ; \t \r \n \" \"\" # * ' . e ^ = \u00a0 \u202f \ufeff max min PB/s B/s FLOPS n=", 1000,
    accepts_limits};

// The hosts come back the same from the list that `check` would print.
static bool accepts_hosts(const char *text, const char *seed) {
  (void)seed;
  nm_pool hosts = {0}, again = {0}, texts = {0};
  nm_error error;
  const bool read = nm_hostlist_expand(text, &hosts, &error) == 0;
  if (read) {
    const char *list = nm_hostlist_compress(&texts, (const char *const *)hosts.item, (int)hosts.count);
    assert_int_equal(nm_hostlist_expand(list, &again, &error), 0);
    assert_int_equal(again.count, hosts.count);
    for (size_t h = 0; h < hosts.count; h++)
      assert_string_equal(again.item[h], hosts.item[h]);
  } else {
    assert_has(error.text, "host list");
  }
  nm_pool_free(&hosts);
  nm_pool_free(&again);
  nm_pool_free(&texts);
  return read;
}

const fuzzed_reader host_reader = {"hosts.txt", "[ ] , - [1-3] [09-11] 0 007 999999999 . \n", 1000, accepts_hosts};

// Any size is planned or refused, and what the record would spell is the same size.
static void plan_with(const nm_size *size, const nm_benchmark *benchmark) {
  static const nm_hardware hardware = {.cpu = {.units = 4, .available_bytes = 1LL << 40}};
  const nm_request request = {&benchmark->name, 1, size, 1, .backends[NM_OPENMP] = true};
  nm_plan plan;
  nm_error error;
  if (nm_plan_make(&request, &hardware, benchmarks(), &plan, &error) == 0 && nm_plan_check_memory(&plan, &error) == 0)
    NM_EACH (const nm_case, of, plan.cases, plan.case_count) {
      const nm_problem problem = nm_case_problem(of);
      assert_between(nm_problem_footprint(&problem), 0, hardware.cpu.available_bytes);
      assert_true(problem.bytes >= 0 && problem.flops >= 0 && isfinite(problem.bytes + problem.flops));
      char spelled[NM_SIZE_TEXT];
      nm_size_format(of->benchmark, of->extent, spelled);
      nm_size again;
      int64_t extent[NM_MAX_EXTENTS] = {0};
      if (*spelled && nm_size_parse(spelled, &again, &error) == 0)
        nm_size_apply(&again, of->benchmark, extent);
      assert_memory_equal(extent, of->extent, sizeof extent);
    }
  nm_plan_free(&plan);
}

// The line is tried as each kind of number.
static bool accepts_number(const char *line, const nm_benchmark *benchmark) {
  nm_size size;
  nm_error error;
  double seconds, fraction;
  const bool is_duration = nm_duration_parse("time", line, &seconds, &error) == 0;
  const bool is_percentage = nm_percentage_parse("share", line, &fraction, &error) == 0;
  const bool is_size = nm_size_parse(line, &size, &error) == 0;
  assert_true(!is_duration || (seconds > 0 && isfinite(seconds)));
  assert_true(!is_percentage || (fraction > 0 && fraction < 1));
  if (is_size)
    plan_with(&size, benchmark);
  else
    assert_has(error.text, "bad size");
  return is_size || is_duration || is_percentage;
}

static bool accepts_numbers(const char *text, const char *seed) {
  (void)seed;
  size_t choice = 0;
  for (const char *c = text; *c; c++)
    choice += (unsigned char)*c;
  bool accepted = true;
  for (char *rest = nm_pool_format(&scratch, "%s", text), *line; (line = strsep(&rest, "\n"));)
    accepted &= !*line || accepts_number(line, benchmarks()->benchmark[choice++ % benchmarks()->count]);
  return accepted;
}

const fuzzed_reader number_reader = {"numbers.txt", "^ + - , = n= tsteps= 2^62 2^31 % s h e nan inf 0x", 200,
                                     accepts_numbers};
