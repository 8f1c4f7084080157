// The JSON of a rank's record: docs/records.md.
#pragma once

#include "driver/fabric/procedure.h"
#include "driver/records/file.h"

// A rank's place in its launch, once the ranks have met.
typedef struct nm_membership {
  char launch[32]; // the same on all ranks, and later launches sort after earlier ones
  char library[128];
  int rank, ranks, host, rail, rails;
} nm_membership;

json_t *nm_fabric_run_line(const char *const *command, int command_length, nm_fault fault,
                           const nm_host_health *health);
json_t *nm_fabric_launch_line(const nm_membership *member);
json_t *nm_fabric_row_line(const char *transport, const char *model, const char *device_id, const nm_fabric_row *row);
