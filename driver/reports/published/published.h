// The ceilings of the records in results/, which are built into the program, and a machine's own beside them.
#pragma once

#include "driver/reports/results.h"

typedef struct nm_published_ceiling {
  const char *kind; // of device, as nm_platform_kind has it; NULL ends the table
  const char *record_id, *benchmark, *size;
  nm_estimate rate; // of the best probe
} nm_published_ceiling;

// The build writes it, with tabulate.c.
extern const nm_published_ceiling nm_published_ceilings[];

// Of that probe's ceiling at its size, on a like device. Unknown if none is published, or if this machine's own
// records are the published ones.
nm_estimate nm_published_rate(const nm_machine *machine, const nm_result *probe);

// A sentence on whether the device's ceilings are normal for its model; "" if none was measured.
const char *nm_judge_normality(nm_pool *pool, const nm_machine *machine, const nm_platform *platform);
