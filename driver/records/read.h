// Reads records from files and folders. One bad file never hides the others.
#pragma once

#include "backends/error.h"
#include "driver/records/record.h"

// Work on so few starts no threads.
enum { NM_FEW_RECORDS = 16 };

typedef struct nm_record_set {
  // By host, start and id, however they were named. Of the copies of a record, the fullest is kept.
  nm_record *records;
  // A message with file and line for each path that gave no record.
  const char **refusals;
  // A message for each file in a folder that looks like a record, or may hold some, and was not read.
  const char **unread;
  int count, refusal_count, unread_count;
  nm_pool pool;
} nm_record_set;

// Reads files, and the *.jsonl files anywhere under folders. A record that is cut or damaged has its whole rows and a
// `defect`. Fails only if there is no record at all. Either way the caller frees the set.
int nm_records_read(const char *const *paths, int path_count, nm_record_set *set, nm_error *error);

void nm_records_free(nm_record_set *set);
