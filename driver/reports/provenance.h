// What a record's run line says about the machine, in words.
#pragma once

#include "driver/reports/results.h"

// False for what differs between any two runs, such as the start time.
bool nm_fact_is_lasting(const char *name);

// Equal for records that are repeated runs of one machine.
const char *nm_machine_key(nm_pool *pool, const nm_record *record);

// "Xeon Platinum 8468" for "Intel(R) Xeon(R) Platinum 8468 CPU @ 2.10GHz".
const char *nm_short_model(nm_pool *pool, const char *model);

// Its model; and for a CPU, whose name may say little, its threads, instruction set and caches.
const char *nm_platform_kind(nm_pool *pool, const nm_platform *platform);

// "CPU (EPYC 9654, 96 threads)".
const char *nm_platform_title(nm_pool *pool, const nm_platform *platform);

typedef struct nm_cache_level {
  const char *level;
  double bytes, count; // of one instance, and the instances in use
} nm_cache_level;

// False past the last one.
bool nm_platform_cache(const nm_platform *platform, int index, nm_cache_level *cache);

// "EPYC 9654 (96 threads) and 4 × H100".
const char *nm_machine_devices(nm_pool *pool, const nm_machine *machine);

// "[fault injected: nan]", "[incomplete]", both or "".
const char *nm_machine_marks(nm_pool *pool, const nm_machine *machine);

// Its label and marks.
const char *nm_machine_title(nm_pool *pool, const nm_machine *machine);

// How many runs stand behind some figures. Start with {0}.
typedef struct nm_run_range {
  int fewest, most;
} nm_run_range;

void nm_run_range_include(nm_run_range *range, const nm_result *result);

// "1 run", "3 runs", "1 to 6 runs".
const char *nm_show_run_range(nm_pool *pool, nm_run_range range);

// Two paragraphs for a paper: the machine and build, and how figures were taken.
const char *nm_describe_machine(nm_pool *pool, const nm_machine *machine);
extern const char nm_method_description[];
