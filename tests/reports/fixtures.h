// Made-up records in a temporary folder, and what is needed to look at their reports.
#pragma once

#include "backends/backend.h"
#include "driver/reports/compose.h"
#include "tests/testing.h"

// What is left out is a passing, classic OpenMP row of for.triad that moves 10^9 bytes in a second.
typedef struct fake_row {
  const char *benchmark, *variant, *role, *size, *params, *status, *unit, *flag;
  const char *gpu, *numa;  // the id of either
  const char *ceilings[2]; // at the row's own size
  double seconds;          // the median; the interval is ±spread
  double spread, bytes, flops;
  double ceiling_seconds; // of the first ceiling, sampled in turn with it
  const char *reason, *timing;
} fake_row;

typedef struct fake_run {
  const char *id; // by default, the file's name
  const char *host, *model, *driver, *inject;
} fake_run;

// cmocka's set-up and tear-down: the test runs inside an empty folder, and `scratch` is freed after it.
int enter_folder(void **state);
int leave_folder(void **state);
#define in_folder(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)
extern nm_pool scratch;

const char *record_text(fake_run run, const fake_row *rows, int count);
void write_file(const char *path, const char *text);
const char *read_file(const char *path);

// Creates the path's folder too.
void write_record(const char *path, fake_run run, const fake_row *rows, int count);

// Both stay valid until the test ends.
const nm_record_set *load(const char *path);
const nm_report *report_on(const char *path, nm_selection selection);

// Opens a stream, and closes it to give what was written.
FILE *capture(void);
const char *captured(FILE *stream);

int count_lines(const char *text);

// A seeded standard normal variate.
double normal_variate(void);

#define assert_near(value, expected) assert_true(fabs((value) / (expected)-1) <= 1e-6)
#define assert_has(text, part) check_part(text, part, true, __LINE__)
#define assert_lacks(text, part) check_part(text, part, false, __LINE__)
void check_part(const char *text, const char *part, bool wanted, int line);
