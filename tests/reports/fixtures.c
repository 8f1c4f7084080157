#include "tests/reports/fixtures.h"

#include "driver/support/files.h"

#include <jansson.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_LOADED = 512, SAMPLES = 6 };

nm_pool scratch;
static const char *folder;
static nm_record_set sets[MOST_LOADED];
static nm_report reports[MOST_LOADED];
static int set_count, report_count;

int enter_folder(void **state) {
  (void)state;
  srand48(1);
  folder = mkdtemp(nm_pool_format(&scratch, "%s/nestmark-test-XXXXXX", P_tmpdir));
  return folder ? chdir(folder) : -1;
}

int leave_folder(void **state) {
  (void)state;
  while (report_count)
    nm_report_free(&reports[--report_count]);
  while (set_count)
    nm_records_free(&sets[--set_count]);
  const int status = chdir("/");
  nm_folder_remove(folder);
  nm_pool_free(&scratch);
  return status;
}

static const char *or_else(const char *text, const char *otherwise) {
  return text ? text : otherwise;
}

static void write_line(FILE *out, json_t *line) {
  assert_int_equal(json_dumpf(line, out, JSON_COMPACT), 0);
  fputc('\n', out);
  json_decref(line);
}

// With six samples the interval is their whole range.
static json_t *samples_of(const fake_row *row) {
  const double median = row->seconds > 0 ? row->seconds : 1;
  json_t *samples = json_array();
  for (int i = 0; i < SAMPLES && !row->status; i++)
    json_array_append_new(samples, json_real(median * (1 + row->spread * ((i == 0) - (i == 1)))));
  return samples;
}

static json_t *row_line(const fake_run *run, const fake_row *row) {
  const char *size = or_else(row->size, "n=1000"), *role = or_else(row->role, "classic");
  const char *benchmark = or_else(row->benchmark, "for.triad");
  const char *backend = row->gpu ? "cuda" : strcmp(role, "reference") == 0 ? role : "openmp";
  const double bytes = row->bytes < 0 ? 0 : row->bytes > 0 ? row->bytes : 1e9;
  json_t *ceilings = json_array();
  for (int i = 0; i < 2 && row->ceilings[i]; i++)
    json_array_append_new(ceilings, json_pack("{ssss}", "benchmark", row->ceilings[i], "size", size));
  json_t *line = json_pack(
      "{ss ss ss ss ss ss ss ss ss* ss ss* ss sf sf sf ss* so s[s*] so}", "type", "row", "benchmark", benchmark,
      "variant", or_else(row->variant, "plain"), "role", role, "backend", backend, "device",
      or_else(run->model, row->gpu ? "NVIDIA G1" : "C1"), "device_id", or_else(row->gpu, or_else(row->numa, "cpu")),
      "size", size, "params", row->params, "status", or_else(row->status, "pass"), "reason",
      row->status ? or_else(row->reason, "element 7 differs") : NULL, "unit", or_else(row->unit, "GB/s"), "bytes",
      bytes, "flops", row->flops, "footprint_bytes", bytes, "baseline", strstr(benchmark, "ceiling.") ? NULL : "plain",
      "ceilings", ceilings, "flags", row->flag, "samples_s", samples_of(row));
  if (row->timing)
    json_object_set_new(line, "timing", json_string(row->timing));
  if (row->ceiling_seconds > 0)
    json_object_set_new(line, "ceiling_in_turn",
                        json_pack("{ss sf so}", "benchmark", row->ceilings[0], "work", 1e9, "samples_s",
                                  samples_of(&(fake_row){.seconds = row->ceiling_seconds})));
  if (row->gpu)
    json_object_update_new(line, json_pack("{sf s{si s[iii] s[iii] si}}", "transfer_s", 0.5, "launch", "kernels", 1,
                                           "grid", 32, 1, 1, "block", 128, 1, 1, "registers", 17));
  return line;
}

const char *record_text(fake_run run, const fake_row *rows, int count) {
  FILE *out = capture();
  write_line(out,
             json_pack("{ss si ss ss ss ss* s[ss] s{ss si s[{si si si}]} s[{ss si ss}] si}", "type", "run", "format", 1,
                       "id", or_else(run.id, "1"), "host", or_else(run.host, "node1"), "started",
                       "2027-01-02T08:00:00Z", "inject", run.inject, "command", "nestmark", "run", "cpu", "model",
                       or_else(run.model, "C1"), "threads", 4, "caches", "level", 2, "bytes", 1 << 20, "count", 4,
                       "gpus", "id", "a", "index", 0, "driver", or_else(run.driver, "580"), "planned_rows", count));
  for (int i = 0; i < count; i++)
    write_line(out, row_line(&run, &rows[i]));
  write_line(out, json_pack("{ss si si}", "type", "end", "rows", count, "exit_code", 0));
  return captured(out);
}

void write_file(const char *path, const char *text) {
  nm_error error;
  assert_int_equal(nm_folder_create(dirname(nm_pool_format(&scratch, "%s", path)), &error), 0);
  FILE *file = fopen(path, "w");
  if (file)
    fputs(text, file);
  assert_int_equal(nm_file_close(file, path, &error), 0);
}

const char *read_file(const char *path) {
  FILE *file = fopen(path, "r"), *copy = capture();
  if (!file)
    fail_msg("there is no %s", path);
  for (int byte; file && (byte = getc(file)) != EOF;)
    fputc(byte, copy);
  if (file)
    fclose(file);
  return captured(copy);
}

void write_record(const char *path, fake_run run, const fake_row *rows, int count) {
  run.id = or_else(run.id, path);
  write_file(path, record_text(run, rows, count));
}

const nm_record_set *load(const char *path) {
  assert_between(set_count, 0, MOST_LOADED - 1);
  nm_error error;
  if (nm_records_read(&path, 1, &sets[set_count++], &error) != 0)
    fail_msg("%s", error.text);
  return &sets[set_count - 1];
}

const nm_report *report_on(const char *path, nm_selection selection) {
  nm_report_build(&reports[report_count], load(path), selection);
  return &reports[report_count++];
}

static char *capture_text;
static size_t capture_size;

FILE *capture(void) {
  return open_memstream(&capture_text, &capture_size);
}

const char *captured(FILE *stream) {
  fclose(stream);
  return nm_pool_keep(&scratch, capture_text);
}

int count_lines(const char *text) {
  int lines = 0;
  for (; *text; text++)
    lines += *text == '\n';
  return lines;
}

double normal_variate(void) {
  const double radius = sqrt(-2 * log(1 - drand48()));
  return radius * cos(2 * M_PI * drand48());
}

void check_part(const char *text, const char *part, bool wanted, int line) {
  if (!text || (strstr(text, part) != NULL) != wanted)
    fail_msg("line %d: '%s' is %s:\n%s", line, part, wanted ? "not in" : "in", or_else(text, "NULL"));
}
