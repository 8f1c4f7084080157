#include "driver/fleet/limits.h"

#include "driver/fleet/quantity.h"
#include "driver/fleet/sheet.h"
#include "driver/planning/sizes.h"
#include "driver/records/writer.h"
#include "driver/reports/network/planes.h"
#include "driver/support/groups.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIMITS = 5000, MOST_TITLE_LINES = 100 };
enum { DEVICE, BENCHMARK, VARIANT, SIZE, UNIT, MIN, MAX, COLUMN_COUNT };

static const char *const column_names[COLUMN_COUNT] = {"device", "benchmark", "variant", "size", "unit", "min", "max"};

// What a limit needs to know of the network test's benchmarks.
static const nm_benchmark network_benchmarks[] = {{"net.latency", .extents = {"bytes"}},
                                                  {"net.bandwidth", .extents = {"bytes"}},
                                                  {"net.allreduce", .extents = {"bytes"}},
                                                  {"net.alltoall", .extents = {"bytes"}}};

typedef struct reading {
  nm_limits *limits;
  const nm_registry *registry;
  nm_sheet sheet;
  nm_sheet_row row;
  char separator;
  int place[COLUMN_COUNT]; // of each column; -1 where there is none
  int width;
  nm_groups tests; // in the order of the limits
} reading;

static int column_named(const char *name) {
  for (int c = 0; c < COLUMN_COUNT; c++)
    if (strcasecmp(name, column_names[c]) == 0)
      return c;
  return -1;
}

// Half the names are enough, so that a header with a mistake is explained instead of passed over.
static bool is_header(const nm_sheet_row *row) {
  int known = 0;
  for (int i = 0; i < row->count; i++)
    known += column_named(row->cell[i]) >= 0;
  return known >= COLUMN_COUNT / 2;
}

static int place_columns(reading *from, nm_error *error) {
  memset(from->place, -1, sizeof from->place);
  from->width = from->row.count;
  for (int i = 0; i < from->row.count; i++) {
    const char *name = from->row.cell[i];
    const int column = column_named(name);
    if (column >= 0 && from->place[column] >= 0)
      return nm_fail(error, "two columns are called '%s'", column_names[column]);
    if (column >= 0)
      from->place[column] = i;
    else if (strcasecmp(name, "maximum") == 0 || strncasecmp(name, "max ", 4) == 0)
      return nm_fail(error, "the column '%s' would be ignored: call it 'max'", name);
  }
  for (int c = 0; c < MAX; c++)
    if (from->place[c] < 0)
      return nm_fail(error, "the header has no column '%s'", column_names[c]);
  return 0;
}

// The separator is the one that makes a line a header.
static int find_header(reading *from, nm_error *error) {
  for (nm_sheet line = from->sheet; *line.next && line.line <= MOST_TITLE_LINES; line.line++) {
    for (const char *separator = ",;\t"; *separator; separator++) {
      from->sheet = line;
      from->separator = *separator;
      const int status = nm_sheet_read(&from->limits->pool, &from->sheet, *separator, &from->row, error);
      if (is_header(&from->row))
        return status == 0 ? place_columns(from, error) : -1;
    }
    line.next += strcspn(line.next, "\r\n");
    line.next += strncmp(line.next, "\r\n", 2) == 0 ? 2 : *line.next != '\0';
  }
  from->row.line = 1;
  return nm_fail(error,
                 "there is no header with the columns device, benchmark, variant, size, unit and min, separated "
                 "by commas, semicolons or tabs, in the first %d lines",
                 MOST_TITLE_LINES);
}

static const char *cell(const reading *from, int column) {
  const int place = from->place[column];
  return place >= 0 && place < from->row.count ? nm_text_printable(&from->limits->pool, from->row.cell[place]) : "";
}

static const char *choice(const reading *from, int column) {
  const char *text = cell(from, column);
  return nm_text_equal(text, "*") ? "" : text;
}

static const nm_benchmark *find_benchmark(const reading *from, nm_error *error) {
  nm_guess guess = {.typed = cell(from, BENCHMARK)};
  const int count = from->registry->count;
  for (int b = 0; b < count + NM_LENGTH(network_benchmarks); b++) {
    const nm_benchmark *benchmark = b < count ? from->registry->benchmark[b] : &network_benchmarks[b - count];
    if (strcasecmp(guess.typed, benchmark->name) == 0)
      return benchmark;
    nm_guess_consider(&guess, benchmark->name);
  }
  if (*guess.typed)
    nm_guess_fail(&guess, "unknown benchmark", error);
  else
    nm_fail(error, "the row names no benchmark: if it is no limit, remove it or start it with #");
  return NULL;
}

static int read_size(const reading *from, const nm_benchmark *benchmark, nm_limit *limit, nm_error *error) {
  limit->size = choice(from, SIZE);
  if (!*limit->size)
    return 0;
  nm_size size;
  int64_t extent[NM_MAX_EXTENTS] = {0};
  if (nm_size_parse(limit->size, &size, error) != 0)
    return -1;
  const int set = nm_size_apply(&size, benchmark, extent);
  if (set < size.count || (set < NM_MAX_EXTENTS && benchmark->extents[set]))
    return nm_fail(error, "the size '%s' does not give the extents of %s", limit->size, benchmark->name);
  char spelled[NM_SIZE_TEXT];
  nm_size_format(benchmark, extent, spelled);
  limit->size = nm_pool_format(&from->limits->pool, "%s", spelled);
  return 0;
}

static int read_unit(const reading *from, const nm_benchmark *benchmark, double *factor, nm_error *error) {
  nm_unit kind;
  if (nm_is_latency(benchmark->name))
    return nm_time_unit_parse(cell(from, UNIT), factor, error);
  if (nm_unit_parse(cell(from, UNIT), &kind, factor, error) != 0)
    return -1;
  if (kind != nm_unit_of_rate(benchmark->rate))
    return nm_fail(error, "%s is measured in %s, which '%s' does not convert to", benchmark->name,
                   nm_unit_names[nm_unit_of_rate(benchmark->rate)], cell(from, UNIT));
  return 0;
}

static int read_bounds(const reading *from, const nm_benchmark *benchmark, nm_limit *limit, nm_error *error) {
  double factor = 1;
  if (read_unit(from, benchmark, &factor, error) != 0)
    return -1;
  // Where commas separate, a spreadsheet's points are decimal.
  const bool point_is_decimal = from->separator == ',';
  const char *min = cell(from, MIN), *max = cell(from, MAX);
  if (nm_is_latency(benchmark->name) && !*max)
    return nm_fail(error, "the row has no max, which is what limits a latency");
  if (!*min && !*max)
    return nm_fail(error, "the row has no min");
  if ((*min && nm_number_parse(min, point_is_decimal, &limit->min, error) != 0) ||
      (*max && nm_number_parse(max, point_is_decimal, &limit->max, error) != 0))
    return -1;
  limit->min *= factor;
  limit->max *= factor;
  if ((*min && !isnormal(limit->min)) || (*max && !isnormal(limit->max)))
    return nm_fail(error, "a figure is too large or too small to be a rate");
  return limit->min <= limit->max ? 0 : nm_fail(error, "the min, %s, is above the max, %s", min, max);
}

static bool differs(double left, double right) {
  return left != right && !(fabs(left / right - 1) < 1e-9);
}

// A row may be repeated, in any unit, but not contradicted.
static int add_limit(reading *from, const nm_limit *limit, nm_error *error) {
  nm_limits *limits = from->limits;
  char *test = nm_format("%s\t%s\t%s\t%s", limit->benchmark, limit->device, limit->variant, limit->size);
  for (char *c = test, *size = strrchr(test, '\t'); c < size; c++)
    *c = (char)tolower((unsigned char)*c);
  const int place = nm_groups_add(&from->tests, NULL, "%s", test);
  free(test);
  if (place < limits->count) {
    const nm_limit *known = &limits->limit[place];
    return differs(known->min, limit->min) || differs(known->max, limit->max)
               ? nm_fail(error, "it conflicts with %s, which gives the same test another limit", known->where)
               : 0;
  }
  if (limits->count == MOST_LIMITS)
    return nm_fail(error, "there are more than %d limits", MOST_LIMITS);
  limits->limit = nm_grow(limits->limit, limits->count, sizeof *limits->limit);
  limits->limit[limits->count++] = *limit;
  return 0;
}

static int read_limit(reading *from, nm_error *error) {
  if (from->row.count > from->width)
    return nm_fail(error, "the row has more cells than the header: does a cell hold the separator, without quotes?");
  const nm_benchmark *benchmark = find_benchmark(from, error);
  if (!benchmark)
    return -1;
  nm_limit limit = {nm_pool_format(&from->limits->pool, "%s:%d", from->limits->path, from->row.line),
                    cell(from, DEVICE), benchmark->name, choice(from, VARIANT), .max = INFINITY};
  if (!*limit.device)
    return nm_fail(error, "the row has no device: give a model, or * for any");
  if (read_size(from, benchmark, &limit, error) != 0 || read_bounds(from, benchmark, &limit, error) != 0)
    return -1;
  return add_limit(from, &limit, error);
}

// They are judged apart from the nodes'.
static void set_network_limits_aside(nm_limits *limits) {
  const int count = limits->count;
  limits->network = nm_pool_allocate(&limits->pool, count, sizeof *limits->network);
  limits->count = 0;
  NM_EACH (const nm_limit, limit, limits->limit, count)
    if (nm_pattern_matches("net", limit->benchmark, NULL))
      limits->network[limits->network_count++] = *limit;
    else
      limits->limit[limits->count++] = *limit;
}

// Files that were joined repeat their header, perhaps in another order.
static int read_rows(reading *from, nm_error *error) {
  int status = find_header(from, error);
  while (status == 0 && *from->sheet.next) {
    status = nm_sheet_read(&from->limits->pool, &from->sheet, from->separator, &from->row, error);
    if (status == 0 && from->row.count && *from->row.cell[0] != '#')
      status = is_header(&from->row) ? place_columns(from, error) : read_limit(from, error);
  }
  nm_groups_free(&from->tests);
  return status == 0 && from->limits->count == 0 ? nm_fail(error, "there is no limit below the header") : status;
}

int nm_limits_read(const char *path, const nm_registry *registry, nm_limits *limits, nm_error *error) {
  *limits = (nm_limits){0};
  limits->path = nm_text_printable(&limits->pool, path);
  reading from = {limits, .registry = registry};
  if (nm_sheet_open(&limits->pool, path, &from.sheet, &limits->sha256, error) != 0)
    return nm_fail(error, "the limits file %s: %s", limits->path, error->text);
  if (read_rows(&from, error) != 0)
    return nm_fail(error, "%s:%d: %s", limits->path, from.row.line, error->text);
  set_network_limits_aside(limits);
  return 0;
}

void nm_limits_free(nm_limits *limits) {
  free(limits->limit);
  nm_pool_free(&limits->pool);
  *limits = (nm_limits){0};
}

bool nm_limit_names_model(const nm_limit *limit, const char *model) {
  return fnmatch(limit->device, model, FNM_CASEFOLD) == 0;
}

bool nm_limit_names_test(const nm_limit *limit, const nm_record_row *row) {
  return nm_text_equal(limit->benchmark, row->benchmark) && !*row->params &&
         (!*limit->variant || strcasecmp(limit->variant, row->variant) == 0) &&
         (!*limit->size || nm_text_equal(limit->size, row->size));
}
