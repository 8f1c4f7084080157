// What records say, as figures: repeated runs pooled, and each row set against its baseline, peer and ceiling.
#pragma once

#include "driver/records/read.h"
#include "driver/reports/estimates.h"

typedef struct nm_platform {
  const char *id, *model;
  const char *label;       // within its machine: "CPU", "GPU", or "numa1" or "GPU 2" among several
  const char *name;        // the model, shortened for a column or a plot
  const char *kind;        // equal for devices that should be equally fast
  const nm_record *record; // one that describes it
  const char *facts;       // their path in that record
  long threads;            // of a CPU
  bool is_cpu;             // or one of its NUMA nodes
  bool is_selected;        // by backend and device
  bool was_measured;       // it ran more than the reference
} nm_platform;

// One row, over all the runs that have it. Only one that passed has figures.
typedef struct nm_result {
  const nm_record_row *row; // from the run with the worst status
  const nm_platform *platform;
  unsigned flags;
  bool lacks_local_baseline; // so its device's first parallel variant stands in
  int run_count, sample_count;
  nm_estimate time, rate, time_with_transfers;
  const struct nm_result *baseline, *first_parallel, *peer, *ceiling; // NULL where there is none that passed
  nm_estimate speedup, gain, over_peer, of_ceiling;                   // against those four
  // The ceiling that was sampled in turn with it, or NULL; and, run by run, the share of it per unit of work.
  const nm_record_companion *companion;
  nm_estimate share_per_work;
} nm_result;

// The selected results of a benchmark at one size, by platform and then in record order.
typedef struct nm_lineup {
  const char *size;
  double footprint_bytes;
  const nm_result **results;
  int count;
} nm_lineup;

typedef struct nm_topic {
  const char *benchmark, *family;
  nm_lineup *cases; // by rising footprint
  int count;
} nm_topic;

// Runs of one build on one host, with the same hardware, threads and drivers.
typedef struct nm_machine {
  const char *label;  // the host, numbered if it is in the report more than once
  const char *fault;  // the one that was injected, or ""
  bool is_incomplete; // one of its records is not whole
  bool is_disturbed;  // one of its figures is
  const nm_record **records;
  nm_platform *platforms; // the CPU first
  nm_result *results;     // selected or not
  nm_topic *topics;       // by family, ceilings last
  int record_count, platform_count, result_count, topic_count;
  nm_pool pool;
} nm_machine;

typedef struct nm_selection {
  const char *const *patterns; // none: every row
  int pattern_count;
  const char *baseline;        // VARIANT or BACKEND/VARIANT; NULL: each benchmark's own
  const char *const *backends; // none: all
  const char *const *sizes;    // none: all. In decimal: "n=8192,tsteps=50", or "4096" for the largest extent
  int backend_count, size_count;
  const char *device; // an id, a GPU's number or a part of the model's name; NULL: all
} nm_selection;

typedef struct nm_report {
  const nm_record_set *set;
  nm_selection selection;
  nm_machine *machines;
  struct nm_plane *planes; // of the network test, whose records are of no machine
  int machine_count, plane_count;
  nm_pool pool;
} nm_report;

// Borrows the set and the selection's text.
void nm_report_build(nm_report *report, const nm_record_set *set, nm_selection selection);
void nm_report_free(nm_report *report);

// The same row from several runs, set against nothing yet. Disturbed runs count only if there is no other.
nm_result nm_result_pool(const nm_record_row *const *runs, int count);

// Whether its share of the ceiling is beyond what noise explains: the ceiling is then no limit of it.
bool nm_result_is_above_ceiling(const nm_result *result);

// Its share of the ceiling, unless it is above that.
nm_estimate nm_result_efficiency(const nm_result *result);

// In any unit, not only the row's own.
nm_estimate nm_result_rate(const nm_result *result, nm_unit unit);

// Against a baseline on the result's own device, unless another was asked for: a CPU's noise would hide how the
// variants of a GPU differ.
const nm_result *nm_local_baseline(const nm_result *result);
nm_estimate nm_local_speedup(const nm_result *result);

// The record is any that describes the row's device.
bool nm_selection_includes(const nm_selection *selection, const nm_record *record, const nm_record_row *row);

// By its backend and device alone.
bool nm_selection_includes_device(const nm_selection *selection, const nm_record *record, const nm_record_row *row);

// Fails, offering the nearest name, if a pattern or the baseline matches no row, or if nothing is selected.
int nm_selection_check(const nm_selection *selection, const nm_record_set *set, nm_error *error);

// "reduce" for "reduce.sum.f32".
const char *nm_family_of(nm_pool *pool, const char *benchmark);

// By VARIANT or BACKEND/VARIANT.
bool nm_row_is_named(const nm_record_row *row, const char *name);

bool nm_row_is_ceiling(const nm_record_row *row);
bool nm_row_is_reference(const nm_record_row *row);

// Neither the reference nor a point of a sweep.
bool nm_row_is_default(const nm_record_row *row);

// Whether it passed, in less time than `best`, which may be NULL.
bool nm_result_beats(const nm_result *result, const nm_result *best);

// The fastest default variant on the platform that passed, or NULL. Peers count only for a ceiling.
const nm_result *nm_lineup_fastest(const nm_lineup *at, const nm_platform *platform);

// The same, at the largest size that has one.
const nm_result *nm_topic_fastest(const nm_topic *topic, const nm_platform *platform);

// How many topics from `first` on belong to its family.
int nm_family_length(const nm_machine *machine, int first);
