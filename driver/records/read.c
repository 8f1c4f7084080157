#include "driver/records/read.h"

#include "driver/records/lookalike.h"
#include "driver/records/read_json.h"
#include "driver/records/read_line.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A row takes 2 KiB, and the run line of 64 GPUs about 30. Parsing can take 80 times a line's length.
enum { LONGEST_LINE = 1 << 20 };
// Far above a full run on 64 GPUs.
enum { MOST_ROWS = 1000000 };

// Far above real use. A report's work on each row grows with them.
enum { MOST_DEVICES = 256, MOST_VARIANTS = 8192 };

// What one thread keeps from file to file.
typedef struct workspace {
  char *buffer;
  nm_json_parser parser;
  json_t *words;
} workspace;

static workspace workspace_create(void) {
  // The buffer is not zeroed, so that only the pages that lines reach are ever touched.
  return (workspace){nm_reserve(LONGEST_LINE), .words = json_object()};
}

static void workspace_free(workspace *own) {
  free(own->buffer);
  nm_json_parser_free(&own->parser);
  json_decref(own->words);
}

typedef struct line_reader {
  FILE *file;
  char *buffer;
  nm_json_parser *parser;
  nm_sha256 hash;
  int number;
  bool stopped, started, ended;
} line_reader;

// The next line that is not blank, without a byte-order mark. NULL at the end, or with a cause in `error`.
static const char *next_line(line_reader *lines, nm_error *error) {
  while (!lines->stopped && fgets(lines->buffer, LONGEST_LINE, lines->file)) {
    lines->number++;
    nm_sha256_add(&lines->hash, lines->buffer, strlen(lines->buffer));
    const char *text = lines->buffer + (strncmp(lines->buffer, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    if (!strchr(text, '\n') && !feof(lines->file)) {
      nm_fail(error, "the line is not UTF-8 text, or is longer than %d MiB", LONGEST_LINE >> 20);
      lines->stopped = true;
    } else if (text[strspn(text, " \t\r\n")]) {
      return text;
    }
  }
  if (ferror(lines->file))
    nm_fail(error, "%s", strerror(errno));
  return NULL;
}

static int take_object(nm_record *record, line_reader *lines, json_t *line, nm_error *error) {
  if (!lines->started)
    return nm_read_run_line(record, line, error);
  const char *type = json_string_value(json_object_get(line, "type"));
  if (!type)
    return nm_fail(error, "the line has no \"type\"");
  lines->stopped = lines->ended || nm_text_equal(type, "run");
  if (lines->stopped)
    return nm_fail(error, "a file holds one record, but this one goes on; the rest is not read");
  lines->ended = nm_text_equal(type, "end");
  if (lines->ended)
    return nm_read_end_line(record, line, error);
  if (nm_text_equal(type, "launch"))
    return nm_read_launch_line(record, line, error);
  lines->stopped = record->row_count == MOST_ROWS;
  if (lines->stopped)
    return nm_fail(error, "the record has over %d rows; the rest is not read", MOST_ROWS);
  return nm_text_equal(type, "row") ? nm_read_row_line(record, line, error) : 0;
}

static int take_line(nm_record *record, line_reader *lines, const char *text, nm_error *error) {
  json_error_t cause;
  json_t *line = nm_json_parse(lines->parser, text, &cause);
  if (!line && !strchr(text, '\n') && (lines->started || *text == '{'))
    return nm_fail(error, "the record is cut off in the middle of this line");
  if (!line)
    return nm_fail(error, "%s: %s", lines->started ? "the line is damaged" : "not a nestmark record", cause.text);
  return take_object(record, lines, line, error);
}

// Keeps the first one.
static void note_defect(nm_record *record, int line, const char *cause) {
  if (!record->defect)
    record->defect =
        nm_text_printable(&record->pool, nm_pool_format(&record->pool, "%s:%d: %s", record->path, line, cause));
}

static void read_lines(nm_record *record, line_reader *lines) {
  nm_error stream = {""}, cause;
  for (const char *text; (text = next_line(lines, &stream));) {
    if (take_line(record, lines, text, &cause) != 0)
      note_defect(record, lines->number, cause.text);
    if (record->defect && !lines->started)
      return;
    lines->started = true;
  }
  const int last = lines->number ? lines->number : 1;
  if (stream.text[0])
    note_defect(record, last, stream.text);
  if (!lines->ended)
    note_defect(record, last, lines->started ? "the record stops here, without its end line" : "the file is empty");
}

static int check_variety(const nm_record *record, nm_error *error) {
  if (record->row_count <= MOST_DEVICES)
    return 0;
  nm_groups devices = {0}, variants = {0};
  NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
    nm_groups_add(&devices, row, "%s", row->device_id);
    nm_groups_add(&variants, row, "%s\t%s\t%s", row->device_id, row->backend, row->variant);
  }
  const bool fits = devices.count <= MOST_DEVICES && variants.count <= MOST_VARIANTS;
  nm_groups_free(&devices);
  nm_groups_free(&variants);
  return fits ? 0
              : nm_fail(error, "%s: the record has over %d devices, or over %d variants on all of them together",
                        record->path, MOST_DEVICES, MOST_VARIANTS);
}

static int read_file(workspace *own, const char *path, nm_record *record, nm_error *error) {
  *record = (nm_record){.words = json_incref(own->words)};
  record->path = nm_pool_format(&record->pool, "%s", path);
  line_reader lines = {fopen(path, "r"), own->buffer, &own->parser, .hash = nm_sha256_start()};
  if (!lines.file)
    return nm_fail(error, "cannot read %s: %s", path, strerror(errno));
  read_lines(record, &lines);
  if (feof(lines.file) && !lines.stopped)
    record->sha256 = nm_sha256_finish(lines.hash);
  fclose(lines.file);
  record->rows = nm_trim(record->rows, record->row_count, sizeof *record->rows);
  return lines.started ? check_variety(record, error) : nm_fail(error, "%s", record->defect);
}

static void refuse(nm_record_set *set, const char *message) {
  set->refusals = nm_grow(set->refusals, set->refusal_count, sizeof *set->refusals);
  set->refusals[set->refusal_count++] = nm_text_printable(&set->pool, message);
}

static void pass_over(nm_record_set *set, const char *path) {
  const char *message = nm_pool_format(
      &set->pool, "%s may hold records, and was not read: unpack it, name it *.jsonl, or move it away", path);
  set->unread = nm_grow(set->unread, set->unread_count, sizeof *set->unread);
  set->unread[set->unread_count++] = nm_text_printable(&set->pool, message);
}

// Appends the paths to `files`. Links are followed; fts notices cycles.
static void find_files(const char *path, nm_pool *files, nm_record_set *set) {
  const size_t before = files->count;
  const int refused = set->refusal_count;
  char *roots[] = {(char *)path, NULL};
  FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
  for (const FTSENT *entry; walk && (entry = fts_read(walk));) {
    const int kind = entry->fts_info;
    const bool is_folder = kind == FTS_D || kind == FTS_DP || kind == FTS_DC;
    // FNM_PERIOD leaves out hidden files, such as the "._" twins that macOS adds to an archive.
    const bool is_record = kind != FTS_DEFAULT && fnmatch("*.jsonl", entry->fts_name, FNM_PERIOD | FNM_CASEFOLD) == 0;
    if (kind == FTS_DNR || kind == FTS_ERR)
      refuse(set, nm_pool_format(&set->pool, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno)));
    else if (!is_folder && (is_record || entry->fts_level == FTS_ROOTLEVEL))
      nm_pool_format(files, "%s", entry->fts_path);
    else if (!is_folder && nm_looks_like_record(entry->fts_path, entry->fts_name, kind == FTS_F))
      pass_over(set, entry->fts_path);
  }
  if (walk)
    fts_close(walk);
  if (files->count == before && set->refusal_count == refused)
    refuse(set, nm_pool_format(&set->pool, "there is no record (*.jsonl) under '%s'", path));
}

static int by_identity_then_fullest(const void *left, const void *right) {
  const nm_record *a = left, *b = right;
  int order = strcmp(a->host, b->host);
  order = order ? order : strcmp(a->started, b->started);
  order = order ? order : strcmp(a->id, b->id);
  order = order ? order : b->row_count - a->row_count;
  order = order ? order : (a->defect != NULL) - (b->defect != NULL);
  return order ? order : strcmp(a->path, b->path);
}

static int by_text(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void drop_copies(nm_record_set *set) {
  int kept = 0;
  for (int i = 0; i < set->count; i++) {
    nm_record *record = &set->records[i];
    const nm_record *last = kept ? &set->records[kept - 1] : NULL;
    if (last && nm_text_equal(last->id, record->id) && nm_text_equal(last->host, record->host))
      nm_record_free(record);
    else
      set->records[kept++] = *record;
  }
  set->count = kept;
}

// Each thread of a team takes some of the files.
static void read_share(const nm_pool *files, nm_record_set *set) {
  workspace own = workspace_create();
#pragma omp for schedule(dynamic) nowait
  for (size_t i = 0; i < files->count; i++) {
    nm_record record;
    nm_error cause;
    const int status = read_file(&own, files->item[i], &record, &cause);
    if (status != 0)
      nm_record_free(&record);
#pragma omp critical
    if (status == 0)
      set->records[set->count++] = record;
    else
      refuse(set, cause.text);
  }
  workspace_free(&own);
}

int nm_records_read(const char *const *paths, int path_count, nm_record_set *set, nm_error *error) {
  *set = (nm_record_set){0};
  nm_pool files = {0};
  for (int i = 0; i < path_count; i++)
    find_files(paths[i], &files, set);
  set->records = nm_allocate(files.count, sizeof *set->records);
  nm_json_prepare();
#pragma omp parallel if (files.count > NM_FEW_RECORDS)
  read_share(&files, set);
  nm_pool_free(&files);
  qsort(set->records, set->count, sizeof *set->records, by_identity_then_fullest);
  drop_copies(set);
  if (set->refusal_count)
    qsort(set->refusals, set->refusal_count, sizeof *set->refusals, by_text);
  if (set->unread_count)
    qsort(set->unread, set->unread_count, sizeof *set->unread, by_text);
  if (set->count)
    return 0;
  if (set->unread_count)
    return nm_fail(error, "%s", set->unread[0]);
  if (set->refusal_count > 1)
    return nm_fail(error, "%s (and %d more that cannot be read)", set->refusals[0], set->refusal_count - 1);
  return nm_fail(error, "%s", set->refusal_count ? set->refusals[0] : "name a record, or a folder of them");
}

void nm_records_free(nm_record_set *set) {
  for (int i = 0; i < set->count; i++)
    nm_record_free(&set->records[i]);
  free(set->records);
  free(set->refusals);
  free(set->unread);
  nm_pool_free(&set->pool);
  *set = (nm_record_set){0};
}
