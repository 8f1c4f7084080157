// The tables of a report. The caller frees each; one with nothing to say has no rows.
#pragma once

#include "driver/reports/formats/table.h"
#include "driver/reports/results.h"

#include <stdio.h>

// More platforms than this do not fit side by side.
enum { NM_MOST_PLATFORMS = 12 };

// Every variant of a benchmark, size by size.
nm_table nm_benchmark_table(const nm_machine *machine, const nm_topic *topic);

// A line per benchmark: its fastest variant at its largest size.
nm_table nm_fastest_table(const nm_machine *machine, const nm_platform *platform);

// A line per family and platform: geometric means over those fastest variants.
// A brief one has only the first device of each kind.
nm_table nm_family_table(const nm_report *report, const nm_machine *machine, bool is_brief);

// A line per ceiling, a column per platform, with the published figure of its model where there is one.
nm_table nm_ceiling_table(const nm_machine *machine);

// ceiling.latency at each size, in nanoseconds; and one of its rates in those.
nm_table nm_latency_table(const nm_machine *machine);
const char *nm_show_latency(nm_pool *pool, nm_estimate rate);

// Columns of a result's table, in the order of showing. Start with {0}.
enum { NM_MOST_CHOSEN_COLUMNS = 15 };
typedef struct nm_column_choice {
  int cell[NM_MOST_CHOSEN_COLUMNS];
  int count;
} nm_column_choice;

// From a list such as "variant,time,speedup".
int nm_columns_parse(const char *list, nm_column_choice *choice, nm_error *error);

// A line per selected variant of one device, for a paper. With no columns chosen, it takes those that fit.
nm_table nm_excerpt_table(const nm_report *report, const nm_machine *machine, const nm_platform *platform,
                          nm_column_choice choice, bool only_fastest);

// All platforms of all machines side by side, with Pennycook's performance portability.
nm_table nm_portability_table(const nm_report *report);

// The harmonic mean of the efficiencies on all platforms; 0 if any is 0, and unknown if any other is.
nm_estimate nm_performance_portability(const nm_estimate *efficiencies, int count);

// One line per selected result, at full precision.
void nm_write_csv(FILE *out, const nm_report *report);

// Fills two neighbouring cells with a ratio, such as "3.2×", and its interval.
void nm_fill_ratio(nm_pool *pool, const char **cells, nm_estimate ratio);

// "3076 GB/s", or "3076 GB/s cached".
const char *nm_show_rate(nm_pool *pool, const nm_result *result);

// "copy" for ceiling.copy; "" for none.
const char *nm_ceiling_name(const nm_result *ceiling);

// A rate in bytes that must not be taken for memory bandwidth.
bool nm_result_is_cache_rate(const nm_result *result);

// The text with a star, which stands for "cached", if the result's rate is such. It may be NULL.
const char *nm_starred(nm_pool *pool, const char *text, const nm_result *result);

// Its share of the ceiling, with an exclamation mark if it is above that.
const char *nm_show_result_share(nm_pool *pool, const nm_result *result);

// What those two marks mean, for a table that has them.
const char *nm_explain_marks(nm_pool *pool, bool has_star, bool has_exclamation);

// How many runs a result pools; "" on a machine with one record.
const char *nm_show_runs(nm_pool *pool, const nm_machine *machine, const nm_result *result);

// Whether no selected platform before it on its machine is of the same kind.
bool nm_platform_is_first_of_kind(const nm_machine *machine, const nm_platform *platform);

// "CPU plain".
const char *nm_result_name(nm_pool *pool, const nm_result *result);

// The platform's short model name, and its machine where that is not enough to tell it from the report's others.
const char *nm_platform_heading(nm_pool *pool, const nm_report *report, const nm_machine *machine,
                                const nm_platform *platform);

typedef struct nm_contender {
  const nm_machine *machine;
  const nm_platform *platform;
} nm_contender;

// The platforms that ran more than the reference. Returns how many there are, which may be more than were stored.
int nm_report_contenders(const nm_report *report, nm_contender contenders[NM_MOST_PLATFORMS]);
