// A record's file, and the lines that every kind of record has: docs/records.md.
#pragma once

#include "backends/error.h"
#include "backends/host.h"

#include <jansson.h>

typedef struct nm_record_file {
  char *path;
  int descriptor, rows;
} nm_record_file;

// The members of a run line that say who wrote it, where, when and how.
json_t *nm_run_line_start(const char *const *command, int command_length, bool anonymize);

// These take the line over. Creates a file of a new name in the folder; close it even if that fails.
int nm_record_file_open(nm_record_file *file, const char *folder, json_t *run_line, nm_error *error);
int nm_record_file_add(nm_record_file *file, json_t *line, nm_error *error);

// Writes the end line, with the members of `more` unless that is NULL, and waits until the record is on its disk.
int nm_record_file_finish(nm_record_file *file, double seconds, int exit_code, json_t *more, nm_error *error);
void nm_record_file_close(nm_record_file *file);

// The InfiniBand and RoCE ports, and the memory's errors.
json_t *nm_json_health(const nm_host_health *health);

// Jansson takes only UTF-8, so other bytes become '?'.
json_t *nm_json_text(const char *text);

// NULL for no text, or an empty one.
json_t *nm_json_text_if_any(const char *text);

// Takes the value over. NULL leaves the member out.
static inline void nm_json_set(json_t *object, const char *name, json_t *value) {
  if (value)
    json_object_set_new(object, name, value);
}
