// A record as it is read back. docs/records.md describes the members. Text is UTF-8 without control characters, and is
// empty, never NULL, where the file has none.
#pragma once

#include "backends/telemetry.h"
#include "driver/support/pool.h"
#include "driver/support/sha256.h"
#include "driver/support/statistics.h"

#include <stdbool.h>
#include <stdint.h>

enum { NM_NEWEST_FORMAT = 1 };

// In rising order of what decides a row that was run several times.
typedef enum {
  NM_STATUS_SKIPPED,
  NM_STATUS_PASS,
  NM_STATUS_INCONCLUSIVE, // these inputs cannot tell a right result from a wrong one
  NM_STATUS_ERROR,
  NM_STATUS_WRONG,
  NM_STATUS_COUNT
} nm_status;
typedef enum { NM_UNIT_BYTES, NM_UNIT_FLOPS, NM_UNIT_LAUNCHES, NM_UNIT_LOADS, NM_UNIT_COUNT } nm_unit;
enum {
  NM_FLAG_CACHED = 1,
  NM_FLAG_THROTTLED = 2,
  NM_FLAG_SERIAL = 4,
  NM_FLAG_OVERSUBSCRIBED = 8,
  NM_FLAG_UNREACHED = 16,
  NM_FLAG_TIMED_OUT = 32,
  NM_FLAG_DISTURBED = 64,
};
enum { NM_FLAG_COUNT = 7 };

// As records spell them; flags by bit number.
extern const char *const nm_status_names[NM_STATUS_COUNT];
extern const char *const nm_unit_names[NM_UNIT_COUNT];
extern const char *const nm_flag_names[NM_FLAG_COUNT];

// The work per second that makes a rate of 1.
extern const double nm_unit_sizes[NM_UNIT_COUNT];

typedef struct nm_record_ceiling {
  const char *benchmark, *size;
} nm_record_ceiling;

// A ceiling's probe that was sampled in turn with a row.
typedef struct nm_record_companion {
  const char *benchmark;
  double work; // of one call, in that ceiling's unit
  nm_estimate time;
} nm_record_companion;

typedef struct nm_record_launch {
  int64_t kernels; // 0: nothing was launched
  int64_t grid[3], block[3], registers, shared_bytes;
} nm_record_launch;

typedef struct nm_record_row {
  const char *benchmark, *variant, *role, *backend, *device, *device_id, *size, *params, *reason, *baseline, *timing;
  const char *library;     // a peer's, with its version and any kernel that it chose
  const char *peer, *path; // the other end of a link, and the kind of that link
  nm_status status;
  nm_unit unit;
  unsigned flags;
  int threads;
  int window; // of a load, from 1; otherwise 0
  int round;  // of a network test, from 1; otherwise 0
  double work[NM_UNIT_COUNT];
  double footprint_bytes;
  double transfer_s; // NaN where absent
  nm_estimate time;  // from the undisturbed samples, if there are any; NaN unless the row passed
  int sample_count, ceiling_count;
  // Only in a turn of `compare --programs`: every sample in its order, NaN where it was disturbed.
  int turn_sample_count;
  const double *turn_samples;
  nm_record_ceiling *ceilings;
  const nm_record_companion *companion; // NULL where absent
  nm_record_launch launch;
  const nm_telemetry *telemetry; // NULL where absent
} nm_record_row;

// One value of the run line, under its path: "cpu.model", "gpus.0.caches.1.bytes". An array of words is one value.
typedef struct nm_record_fact {
  const char *name, *value;
} nm_record_fact;

typedef struct nm_record {
  const char *path; // as it was given, so it may hold any byte
  const char *id, *host, *started;
  nm_checksum sha256; // of the file; empty unless all of it was read
  nm_record_fact *facts;
  nm_record_row *rows;
  int fact_count, row_count;
  bool is_turn;       // of `compare --programs`
  int exit_code;      // the run's own verdict
  double seconds;     // that it took; 0 without an end line
  const char *defect; // why it is not whole, as "path:line: cause"; NULL if it is
  nm_pool pool;
  struct json_t *words; // Jansson's hash table, with one copy of each name and value; other records share it
} nm_record;

// The value of a fact, or "".
const char *nm_record_lookup(const nm_record *record, const char *name_format, ...)
    __attribute__((format(printf, 2, 3), returns_nonnull));

static inline bool nm_row_is_disturbed(const nm_record_row *row) {
  return row->flags & NM_FLAG_DISTURBED;
}

// A whole CPU, or one of its NUMA nodes.
bool nm_device_is_cpu(const char *device_id);

// Where the facts of a row's device are: "cpu" or "gpus.N", or "" for a device that the run line does not list.
const char *nm_record_device_path(const nm_record *record, const char *device_id, nm_pool *pool);

void nm_record_free(nm_record *record);
