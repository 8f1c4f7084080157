// Writes a record: docs/records.md.
#pragma once

#include "driver/measuring/outcome.h"
#include "driver/planning/plan.h"
#include "driver/records/file.h"

// What a record says about its run, beyond the plan.
typedef struct nm_provenance {
  const char *const *command;
  int command_length;
  const char *isa;
  bool anonymize;
  struct json_t *limits; // that an acceptance runs under, or NULL
} nm_provenance;

typedef struct nm_writer {
  const nm_plan *plan;
  bool anonymize;
  nm_record_file file;
  const char *path; // the file's
} nm_writer;

nm_unit nm_unit_of_rate(nm_rate rate);

// Creates a file of a new name in the folder, and writes the run line. Close the writer even if this fails.
int nm_writer_open(nm_writer *writer, const char *folder, const nm_plan *plan, const nm_provenance *provenance,
                   nm_error *error);
void nm_writer_close(nm_writer *writer);

int nm_writer_add_row(nm_writer *writer, const nm_outcome *outcome, nm_error *error);

// Writes the end line, and waits until the record is on its disk.
int nm_writer_finish(nm_writer *writer, double seconds, int exit_code, nm_error *error);
