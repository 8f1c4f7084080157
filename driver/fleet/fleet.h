// Nodes, judged from their records alone. docs/fleet.md has the rules.
#pragma once

#include "driver/fleet/limits.h"
#include "driver/records/read.h"
#include "driver/reports/formats/document.h"
#include "driver/reports/numbers.h"
#include "driver/support/groups.h"

// In rising order: a node has the grade of its worst finding. A finding of NM_GRADE_PASS is a note.
typedef enum {
  NM_GRADE_PASS,
  NM_GRADE_WARN,
  NM_GRADE_INCOMPLETE,
  NM_GRADE_MISSING,
  NM_GRADE_TIMEOUT,
  NM_GRADE_SLOW,
  NM_GRADE_HARDWARE,
  NM_GRADE_WRONG,
  NM_GRADE_COUNT
} nm_grade;

extern const char *const nm_grade_names[NM_GRADE_COUNT];

nm_exit_code nm_grade_exit_code(nm_grade grade);

typedef struct nm_finding {
  nm_grade grade;
  const char *text;
} nm_finding;

static inline const char *nm_finding_label(const nm_finding *finding) {
  return finding->grade == NM_GRADE_PASS ? "note" : nm_grade_names[finding->grade];
}

typedef struct nm_findings {
  nm_finding *finding; // the worst first
  int count;
  nm_grade grade;
} nm_findings;

// The figures of one test on like hardware, from each node's latest attempt.
typedef struct nm_like {
  const nm_record_row *test; // one of them
  double *rates;             // in rising order
  int count;
  double median, deviation; // the second is robust: it comes from the median distance to the first
  double floor;             // the highest limit on any of them, or 0
  bool is_fair;             // some of them come from a launch that did not hold them back
} nm_like;

typedef struct nm_figure {
  const nm_record_row *row;          // of a load: its last window that passed
  const nm_record_row *first_window; // NULL unless it is a load
  double rate;                       // NaN unless the row passed, undisturbed
  nm_like *like;                     // NULL if no latest attempt has one
  double floor;                      // 0: no limit gives one
  double peak;                       // the device's own, on paper; NaN if it was not judged against one
  bool has_limit;
} nm_figure;

// A GPU, a NUMA node or a whole CPU, in one record.
typedef struct nm_component {
  const nm_record *record;
  const char *id, *model, *path; // the last is where its facts are
  const char *name;              // for people
  bool is_gpu;
  nm_telemetry overall, under_load;
  bool was_unread[NM_SENSOR_COUNT];   // in some stretch of work that passed
  bool faulted_with_xid;              // a row ended in an error, and the driver logged an Xid with it
  double pcie_width, pcie_generation; // the least while it was busy; NaN if unknown
  nm_figure *figures;
  int figure_count;
} nm_component;

// One launch on one node: a record, or one for each of its tasks.
typedef struct nm_attempt {
  const nm_record **records;
  nm_component *components;
  int record_count, component_count;
  const nm_limits *kept_limits, *limits; // that it ran under, and that judge it; NULL: none
  nm_findings findings;
} nm_attempt;

typedef struct nm_node {
  const char *host;
  nm_attempt *attempts; // oldest first; a node that was not screened has one without records
  int attempt_count;
  bool awaits_network; // it is INCOMPLETE only because it still needs the network test
} nm_node;

// A job of nestmark-screen.
typedef struct nm_node_request {
  const char *time, *host;
  const char *job; // NULL if Slurm refused it
} nm_node_request;

typedef struct nm_criteria {
  const nm_limits *limits;        // NULL: none
  nm_pool expected;               // host names
  nm_groups requests;             // by short host name, in the order in which they were made
  int gpus_per_node;              // -1: not given
  int cores, ports;               // that each node must have; 0: not given
  double memory_bytes;            // likewise
  const char *system, *reference; // for the sign-off; NULL: not given
  double soak_seconds;            // that each node must have run; 0: the longest that any attempt ran
  const char *const *waived;
  int waived_count;
  bool needs_network; // every node must have been through the network test
  bool is_own_record; // a run judges itself: other tasks of its node may still be at work
  bool is_pilot;      // limits are to be drafted from it, so it needs no earlier limits, soak or network test
} nm_criteria;

typedef struct nm_fleet {
  const nm_record_set *records;
  const nm_criteria *criteria;
  double soak_seconds;  // that was required; 0: none
  bool *waiver_is_used; // in the criteria's order
  nm_node *nodes;       // by host
  nm_like *likes;
  int node_count, like_count;
  long figure_count, limited_count, compared_count, peak_count; // in the latest attempts
  struct nm_network_test *network_tests;                        // oldest first
  int network_test_count;
  nm_findings findings; // those that belong to no node
  nm_verdict verdict;   // without findings
  nm_pool pool;
} nm_fleet;

// The fleet points at its arguments. The order of the records' files makes no difference.
void nm_fleet_judge(const nm_record_set *records, const nm_criteria *criteria, nm_fleet *fleet);
void nm_fleet_free(nm_fleet *fleet);

// The attempt that decides.
static inline nm_attempt *nm_latest(const nm_node *node) {
  return &node->attempts[node->attempt_count - 1];
}

// A fact of the component, such as "serial", or "".
const char *nm_component_fact(const nm_component *component, const char *name);

// The distinct GPUs that have rows.
int nm_count_gpus(const nm_attempt *attempt);

// The part of the load during which a sensor's condition held; NaN if unavailable.
double nm_share_of_load(const nm_component *component, nm_sensor seconds);

// The hosts whose grades lie in a range, as a host list.
const char *nm_fleet_hosts(nm_pool *pool, const nm_fleet *fleet, nm_grade least, nm_grade most);

// The hosts to repair or to screen again, as a host list.
const char *nm_failed_hosts(nm_pool *pool, const nm_fleet *fleet);

// As --soak takes it: "4h", "90s".
const char *nm_show_duration(nm_pool *pool, double seconds);

// Of a sensor, as a whole number; "n/a" for NaN.
const char *nm_show_reading(nm_pool *pool, double value);
