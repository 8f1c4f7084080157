// The steps of nm_fleet_judge.
#pragma once

#include "driver/fleet/fleet.h"
#include "driver/support/text.h"

#include <math.h>
#include <stdlib.h>

// `subject` names a device, or is NULL.
void nm_find(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_component *subject, const char *format,
             ...) __attribute__((format(printf, 5, 6)));

// A fact as a number; NaN for "".
static inline double nm_fact_number(const char *fact) {
  return *fact ? strtod(fact, NULL) : NAN;
}

// By more than the six digits that records keep.
static inline bool nm_is_below(double left, double right) {
  return left < (1 - 1e-5) * right;
}

static inline bool nm_is_acceptance(const nm_record *record) {
  return *nm_record_lookup(record, "acceptance.windows");
}

static inline bool nm_is_quick_check(const nm_record *record) {
  return *nm_record_lookup(record, "acceptance.quick");
}

// Older records say nothing of ports and NVLinks, not even that there are none.
static inline bool nm_has_link_readings(const nm_record *record) {
  return *nm_record_lookup(record, "health.port_count");
}

// In seconds since 1970; NaN unless it is written as in records.
double nm_parse_time(const char *time);

static inline double nm_record_start(const nm_record *record) {
  return nm_parse_time(record->started);
}

// Without the domain, and in lower case, since a host list has names as Slurm knows them.
const char *nm_short_host(nm_pool *pool, const char *host);

// In the row's unit. NaN for a row that stayed disturbed.
nm_estimate nm_row_rate(const nm_record_row *row);

// Whether the launch left the run fewer cores than are installed.
bool nm_lacks_cores(const nm_record *record);

// Whether it left some cores without the memory of their own NUMA node.
bool nm_lacks_near_memory(const nm_record *record);

// Whether the row is a copy between GPUs on a path that CUDA does not support, which can fail on sound hardware.
bool nm_crosses_iommu(const nm_component *component, const nm_record_row *row);

// A record's active InfiniBand and RoCE ports, with their rate together and that of the slowest.
typedef struct nm_ports {
  int count;
  double gbit_s, least_gbit_s;
} nm_ports;

nm_ports nm_active_ports(const nm_record *record);
const char *nm_list_ports(nm_pool *pool, const nm_record *record);

// Sorts its rates, and sets their median and deviation.
void nm_like_summarise(nm_like *like);

// PASS, WARN or SLOW, for a rate among its like.
nm_grade nm_like_grade(const nm_like *like, double rate);

// How many times the median its best rate is, if that is so far above it that most may be slow; otherwise 0.
double nm_like_lead(const nm_like *like);

enum { NM_FEWEST_TO_COMPARE = 3 };
#define NM_GAP_TO_WARN 0.05
#define NM_GAP_TO_FAIL 0.10

// Sorts the records into nodes, attempts, components and figures, and adds the nodes that were not screened.
void nm_gather(nm_fleet *fleet);

// Whether all was done, and done right, on sound hardware.
void nm_judge_health(nm_fleet *fleet, nm_attempt *attempt);

// Parts of that. `work_failed`: some row of the GPU did not pass.
void nm_judge_sensors(nm_fleet *fleet, nm_attempt *attempt, const nm_component *gpu, bool work_failed);
void nm_judge_nvlinks(nm_fleet *fleet, nm_attempt *attempt, const nm_component *gpu);
void nm_judge_coverage(nm_fleet *fleet, nm_attempt *attempt);
void nm_judge_host(nm_fleet *fleet, nm_attempt *attempt);
void nm_judge_port_counters(nm_fleet *fleet, nm_findings *findings, const nm_record *record);

void nm_judge_soaks(nm_fleet *fleet);
void nm_judge_speed(nm_fleet *fleet);
void nm_judge_differences(nm_fleet *fleet);
void nm_judge_port_differences(nm_fleet *fleet);
void nm_judge_nvlink_differences(nm_fleet *fleet);

// What earlier attempts mean for the latest. It comes last, since it quotes their grades.
void nm_judge_history(nm_fleet *fleet);
