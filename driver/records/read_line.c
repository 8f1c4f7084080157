#include "driver/records/read_line.h"

#include "driver/support/names.h"
#include "driver/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Far above real use; they keep what is derived from a record small.
enum { MOST_FACTS = 4096, LONGEST_FACT_NAME = 100, LONGEST_NAME = 1024 };

// Reads members until one is wrong, and keeps that cause.
typedef struct reader {
  nm_record *record;
  json_t *object;
  nm_error *error;
  bool failed;
} reader;

typedef enum { OPTIONAL, REQUIRED } presence;

static void refuse(reader *from, const char *name, const char *expected) {
  if (!from->failed)
    nm_fail(from->error, "\"%s\" must be %s", name, expected);
  from->failed = true;
}

// The text, made printable. A fleet's records are mostly the same few words, so each is kept once.
static const char *kept(nm_record *record, const char *text) {
  json_t *known = json_object_get(record->words, text);
  if (!known) {
    nm_pool scratch = {0};
    known = json_string_nocheck(nm_text_printable(&scratch, text));
    json_object_set_new_nocheck(record->words, text, known);
    nm_pool_free(&scratch);
  }
  return json_string_value(known);
}

static const char *word(reader *from, const char *name, presence need) {
  const json_t *value = json_object_get(from->object, name);
  if (value ? !json_is_string(value) || json_string_length(value) > LONGEST_NAME : need == REQUIRED)
    refuse(from, name, "a string of at most 1024 bytes");
  return json_is_string(value) ? kept(from->record, json_string_value(value)) : "";
}

static double amount_of(reader *from, const char *name, const json_t *value, double most) {
  const double number = json_number_value(value);
  if (json_is_number(value) && number >= 0 && number <= most)
    return number;
  refuse(from, name, "a number that is neither negative nor absurdly large");
  return 0;
}

static double amount(reader *from, const char *name, double otherwise) {
  const json_t *value = json_object_get(from->object, name);
  return value ? amount_of(from, name, value, 1e30) : otherwise;
}

static int count(reader *from, const char *name) {
  const json_t *value = json_object_get(from->object, name);
  return value ? (int)amount_of(from, name, value, INT32_MAX) : 0;
}

static int choice(reader *from, const char *name, const char *const *names, int name_count) {
  const char *text = json_string_value(json_object_get(from->object, name));
  for (int i = 0; text && i < name_count; i++)
    if (nm_text_equal(text, names[i]))
      return i;
  if (!text)
    refuse(from, name, "a string");
  else if (!from->failed)
    nm_name_find(name, text, names, name_count, from->error);
  from->failed = true;
  return 0;
}

static json_t *array(reader *from, const char *name) {
  json_t *value = json_object_get(from->object, name);
  if (value && !json_is_array(value))
    refuse(from, name, "an array");
  return value;
}

static unsigned read_flags(reader *from) {
  const json_t *flags = array(from, "flags");
  unsigned bits = 0;
  for (size_t i = 0; i < json_array_size(flags); i++) {
    const char *flag = json_string_value(json_array_get(flags, i));
    for (int bit = 0; flag && bit < NM_FLAG_COUNT; bit++)
      bits |= (unsigned)nm_text_equal(flag, nm_flag_names[bit]) << bit;
  }
  return bits;
}

// Makes the disturbed samples NaN.
static void mark_disturbed(reader *from, double *samples, size_t count) {
  const json_t *indices = array(from, "disturbed_samples");
  for (size_t i = 0; i < json_array_size(indices) && count > 0; i++)
    samples[(size_t)amount_of(from, "disturbed_samples", json_array_get(indices, i), (double)count - 1)] = NAN;
}

static void read_samples(reader *from, nm_record_row *row) {
  const json_t *values = array(from, "samples_s");
  const size_t sample_count = row->status == NM_STATUS_PASS ? json_array_size(values) : 0;
  if (row->status == NM_STATUS_PASS && sample_count == 0)
    refuse(from, "samples_s", "filled in a row that passed");
  double *samples = nm_allocate(sample_count, 2 * sizeof *samples), *marked = samples + sample_count;
  for (size_t i = 0; i < sample_count; i++)
    marked[i] = samples[i] = amount_of(from, "samples_s", json_array_get(values, i), 1e9);
  mark_disturbed(from, marked, sample_count);
  if (from->record->is_turn) {
    const size_t bytes = sample_count * sizeof *marked;
    row->turn_samples = memcpy(nm_pool_allocate(&from->record->pool, 1, bytes), marked, bytes);
    row->turn_sample_count = (int)sample_count;
  }
  size_t undisturbed = 0;
  for (size_t i = 0; i < sample_count; i++)
    if (!isnan(marked[i]))
      samples[undisturbed++] = marked[i];
  if (sample_count && !undisturbed)
    row->flags |= NM_FLAG_DISTURBED;
  row->sample_count = (int)(undisturbed ? undisturbed : sample_count);
  row->time = nm_estimate_median(samples, row->sample_count);
  free(samples);
}

static void read_ceilings(reader *from, nm_record_row *row) {
  json_t *line = from->object, *ceilings = array(from, "ceilings");
  row->ceiling_count = (int)json_array_size(ceilings);
  if (row->ceiling_count)
    row->ceilings = nm_pool_allocate(&from->record->pool, row->ceiling_count, sizeof *row->ceilings);
  for (int i = 0; i < row->ceiling_count; i++) {
    from->object = json_array_get(ceilings, i);
    row->ceilings[i].benchmark = word(from, "benchmark", REQUIRED);
    row->ceilings[i].size = word(from, "size", REQUIRED);
  }
  from->object = line;
}

static const nm_record_companion *read_companion(reader *from) {
  json_t *line = from->object, *member = json_object_get(line, "ceiling_in_turn");
  if (!member)
    return NULL;
  from->object = member;
  nm_record_row probe = {.status = NM_STATUS_PASS};
  read_samples(from, &probe);
  nm_record_companion *companion = nm_pool_allocate(&from->record->pool, 1, sizeof *companion);
  companion->benchmark = word(from, "benchmark", REQUIRED);
  companion->work = amount(from, "work", 0);
  companion->time = probe.time;
  from->object = line;
  return companion;
}

static void read_extents(reader *from, const char *name, int64_t extent[3]) {
  const json_t *values = array(from, name);
  for (size_t i = 0; i < 3; i++)
    extent[i] = i < json_array_size(values) ? (int64_t)amount_of(from, name, json_array_get(values, i), 1e18) : 1;
}

static void read_launch(reader *from, nm_record_launch *launch) {
  json_t *line = from->object;
  from->object = json_object_get(line, "launch");
  launch->kernels = count(from, "kernels");
  read_extents(from, "grid", launch->grid);
  read_extents(from, "block", launch->block);
  launch->registers = count(from, "registers");
  launch->shared_bytes = count(from, "shared_bytes");
  from->object = line;
}

static const nm_telemetry *read_telemetry(reader *from) {
  json_t *line = from->object;
  from->object = json_object_get(line, "telemetry");
  nm_telemetry *telemetry = from->object ? nm_pool_allocate(&from->record->pool, 1, sizeof *telemetry) : NULL;
  for (int s = 0; s < NM_SENSOR_COUNT && telemetry; s++)
    telemetry->value[s] = amount(from, nm_sensor_name(s), NAN);
  from->object = line;
  return telemetry;
}

static const char *read_library(nm_pool *pool, json_t *line) {
  const char *name = "", *kernel = NULL;
  json_t *library = json_object_get(line, "library");
  if (library)
    json_unpack(library, "{ss s?s}", "name", &name, "kernel", &kernel);
  return *name ? nm_text_printable(pool, kernel ? nm_pool_format(pool, "%s, on its %s kernels", name, kernel) : name)
               : "";
}

int nm_read_row_line(nm_record *record, json_t *line, nm_error *error) {
  static const char *const work_names[NM_UNIT_COUNT] = {"bytes", "flops", "launches", "loads"};
  reader from = {record, line, error, false};
  nm_record_row row = {0};
  row.benchmark = word(&from, "benchmark", REQUIRED);
  row.variant = word(&from, "variant", REQUIRED);
  row.role = word(&from, "role", REQUIRED);
  row.backend = word(&from, "backend", REQUIRED);
  row.device = word(&from, "device", REQUIRED);
  row.device_id = word(&from, "device_id", REQUIRED);
  row.size = word(&from, "size", REQUIRED);
  row.params = word(&from, "params", OPTIONAL);
  row.baseline = word(&from, "baseline", OPTIONAL);
  row.peer = word(&from, "peer", OPTIONAL);
  row.path = word(&from, "path", OPTIONAL);
  row.timing = word(&from, "timing", OPTIONAL);
  const char *reason = json_string_value(json_object_get(line, "reason"));
  row.reason = reason ? nm_text_printable(&record->pool, reason) : "";
  row.library = read_library(&record->pool, line);
  row.status = choice(&from, "status", nm_status_names, NM_STATUS_COUNT);
  row.unit = choice(&from, "unit", nm_unit_names, NM_UNIT_COUNT);
  row.flags = read_flags(&from);
  row.threads = count(&from, "threads");
  for (int unit = 0; unit < NM_UNIT_COUNT; unit++)
    row.work[unit] = amount(&from, work_names[unit], 0);
  row.footprint_bytes = amount(&from, "footprint_bytes", 0);
  row.transfer_s = amount(&from, "transfer_s", NAN);
  read_samples(&from, &row);
  read_ceilings(&from, &row);
  row.companion = read_companion(&from);
  read_launch(&from, &row.launch);
  row.window = count(&from, "window");
  row.round = count(&from, "round");
  row.telemetry = read_telemetry(&from);
  if (from.failed)
    return -1;
  record->rows = nm_grow(record->rows, record->row_count, sizeof *record->rows);
  record->rows[record->row_count++] = row;
  return 0;
}

// A list of words, such as the command line, as it would be typed.
static const char *joined_words(nm_pool *pool, const json_t *words) {
  size_t length = 0;
  const char **quoted = nm_pool_allocate(pool, json_array_size(words), sizeof *quoted);
  for (size_t i = 0; i < json_array_size(words); i++) {
    const char *text = json_string_value(json_array_get(words, i));
    quoted[i] = nm_text_shell_word(pool, text ? text : "");
    length += strlen(quoted[i]) + 1;
  }
  char *line = nm_pool_allocate(pool, length + 1, 1), *end = line;
  for (size_t i = 0; i < json_array_size(words); i++)
    end = stpcpy(stpcpy(end, i ? " " : ""), quoted[i]);
  return line;
}

static const char *scalar_text(nm_pool *pool, const json_t *value) {
  if (json_is_string(value))
    return json_string_value(value);
  if (json_is_integer(value))
    return nm_pool_format(pool, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
  if (json_is_real(value))
    return nm_pool_format(pool, "%.15g", json_real_value(value));
  if (json_is_boolean(value))
    return json_is_true(value) ? "true" : "false";
  return joined_words(pool, value);
}

static int add_facts(nm_record *record, const char *name, json_t *value, nm_pool *scratch, nm_error *error) {
  if (record->fact_count == MOST_FACTS || strlen(name) > LONGEST_FACT_NAME)
    return nm_fail(error, "the run line has over %d values, or a name over %d bytes", MOST_FACTS, LONGEST_FACT_NAME);
  const char *key;
  json_t *member;
  if (json_is_object(value)) {
    json_object_foreach(value, key, member) {
      if (add_facts(record, nm_text_join(scratch, name, ".", key), member, scratch, error) != 0)
        return -1;
    }
  } else if (json_is_array(value) && !json_is_string(json_array_get(value, 0))) {
    for (size_t i = 0; i < json_array_size(value); i++)
      if (add_facts(record, nm_pool_format(scratch, "%s.%zu", name, i), json_array_get(value, i), scratch, error) != 0)
        return -1;
  } else {
    record->facts = nm_grow(record->facts, record->fact_count, sizeof *record->facts);
    record->facts[record->fact_count++] =
        (nm_record_fact){kept(record, name), kept(record, scalar_text(scratch, value))};
  }
  return 0;
}

// Those of a line after the first are kept under its type: "end.health.ecc_corrected".
static int add_line_facts(nm_record *record, const char *name, json_t *value, nm_error *error) {
  nm_pool scratch = {0};
  const int status = value ? add_facts(record, name, value, &scratch, error) : 0;
  nm_pool_free(&scratch);
  return status;
}

int nm_read_launch_line(nm_record *record, json_t *line, nm_error *error) {
  return add_line_facts(record, "launch", line, error);
}

int nm_read_run_line(nm_record *record, json_t *line, nm_error *error) {
  const char *type = json_string_value(json_object_get(line, "type"));
  const json_int_t format = json_integer_value(json_object_get(line, "format"));
  if (!type || !nm_text_equal(type, "run") || format < 1)
    return nm_fail(error, "not a nestmark record: it does not start with a run line");
  if (format > NM_NEWEST_FORMAT)
    return nm_fail(error,
                   "the record has format %" JSON_INTEGER_FORMAT " and this nestmark reads format %d: use a newer one",
                   format, NM_NEWEST_FORMAT);
  reader from = {record, line, error, false};
  record->id = word(&from, "id", REQUIRED);
  record->host = word(&from, "host", REQUIRED);
  record->started = word(&from, "started", OPTIONAL);
  record->is_turn = json_is_true(json_object_get(line, "turn"));
  count(&from, "planned_rows");
  if (from.failed)
    return -1;
  return add_line_facts(record, "", line, error);
}

int nm_read_end_line(nm_record *record, json_t *line, nm_error *error) {
  reader from = {record, line, error, false};
  const int written = count(&from, "rows");
  const long planned = strtol(nm_record_lookup(record, "planned_rows"), NULL, 10);
  record->exit_code = count(&from, "exit_code");
  record->seconds = amount(&from, "seconds", 0);
  if (from.failed || add_line_facts(record, "end.health", json_object_get(line, "health"), error) != 0 ||
      add_line_facts(record, "end.stop", json_object_get(line, "stop"), error) != 0)
    return -1;
  if (written != record->row_count)
    return nm_fail(error, "the run wrote %d rows, but the file has %d", written, record->row_count);
  if (planned > record->row_count)
    return nm_fail(error, "the run ended after %d of its %ld rows", record->row_count, planned);
  return 0;
}
