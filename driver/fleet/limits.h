// A limits file: docs/fleet.md.
#pragma once

#include "driver/records/record.h"
#include "suite/registry.h"

typedef struct nm_limit {
  const char *where;          // file:line
  const char *device;         // a glob on the model
  const char *benchmark;      // as records spell it
  const char *variant, *size; // empty: any
  double min, max;            // in the records' unit, or microseconds for a latency; 0 and infinity where absent
} nm_limit;

typedef struct nm_limits {
  const char *path;
  nm_checksum sha256;        // of the file
  nm_limit *limit, *network; // of nodes, and of the network test
  int count, network_count;
  nm_pool pool;
} nm_limits;

// Fails, with file, line and cause, unless there is a limit and every row makes sense. Free the limits either way.
int nm_limits_read(const char *path, const nm_registry *registry, nm_limits *limits, nm_error *error);
void nm_limits_free(nm_limits *limits);

bool nm_limit_names_model(const nm_limit *limit, const char *model);
bool nm_limit_names_test(const nm_limit *limit, const nm_record_row *row);
