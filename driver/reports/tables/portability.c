// Performance portability as defined by Pennycook, Sewall and Lee, with the share of the measured ceiling as the
// efficiency.
#include "driver/reports/tables/tables.h"

#include "driver/reports/numbers.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

nm_estimate nm_performance_portability(const nm_estimate *efficiencies, int count) {
  double sum = 0, down = 0, up = 0;
  NM_EACH (const nm_estimate, efficiency, efficiencies, count) {
    if (efficiency->median == 0)
      return nm_estimate_exact(0);
    sum += 1 / efficiency->median;
    down = hypot(down, 1 / efficiency->low - 1 / efficiency->median);
    up = hypot(up, 1 / efficiency->median - 1 / efficiency->high);
  }
  return (nm_estimate){count / sum, count / (sum + down), count / (sum - up)};
}

// A size that a device ran.
typedef struct entry {
  const nm_platform *platform;
  const nm_lineup *at;
} entry;

// What stands for a platform's figures where it ran the case and nothing passed.
static const char *worst_status(const nm_lineup *at, const nm_platform *platform) {
  int worst = -1;
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    const bool counts = result->platform == platform && result->row->status != NM_STATUS_PASS;
    if (counts && (int)result->row->status > worst)
      worst = (int)result->row->status;
  }
  return worst < 0 ? "" : nm_status_names[worst];
}

// Fills three cells and returns the efficiency: 0 where the platform could not give a right answer.
static nm_estimate fill_platform(nm_pool *pool, const char **cell, const nm_lineup *at, const nm_platform *platform) {
  if (!at) {
    cell[0] = "not run";
    return NM_NO_ESTIMATE;
  }
  const nm_result *best = nm_lineup_fastest(at, platform);
  if (!best) {
    cell[0] = worst_status(at, platform);
    return *cell[0] && !nm_text_equal(cell[0], "skipped") ? nm_estimate_exact(0) : NM_NO_ESTIMATE;
  }
  cell[0] = nm_show_rate(pool, best);
  cell[1] = nm_show_interval(pool, best->rate);
  cell[2] = nm_show_result_share(pool, best);
  return nm_result_efficiency(best);
}

static const nm_lineup *case_of(const nm_group *entries, const nm_platform *platform) {
  for (int i = 0; i < entries->count; i++)
    if (((const entry *)entries->item[i])->platform == platform)
      return ((const entry *)entries->item[i])->at;
  return NULL;
}

static void add_line(nm_table *table, const nm_report *report, const nm_group *entries, const char *size) {
  const nm_record_row *any = ((const entry *)entries->item[0])->at->results[0]->row;
  const char **cell = nm_table_add_row(table)->cell;
  *cell++ = any->benchmark;
  *cell++ = size ? size : nm_show_named_size(&table->pool, any->size);
  nm_estimate efficiencies[NM_MOST_PLATFORMS];
  nm_contender contenders[NM_MOST_PLATFORMS];
  const int count = nm_report_contenders(report, contenders);
  for (int i = 0; i < count; i++, cell += 3)
    efficiencies[i] =
        fill_platform(&table->pool, cell, case_of(entries, contenders[i].platform), contenders[i].platform);
  const nm_estimate portability = nm_performance_portability(efficiencies, count);
  *cell = portability.median == 0 ? "0" : nm_show_share(&table->pool, portability);
}

static bool defeats_caches(const nm_lineup *at) {
  for (int i = 0; i < at->count; i++)
    if (at->results[i]->flags & NM_FLAG_CACHED)
      return false;
  return true;
}

// Each device's largest size, and the largest that all of them ran. The caches choose the former, so where all are
// beyond them they make one line.
static void add_benchmark(nm_table *table, const nm_report *report, const nm_group *cases) {
  nm_groups sizes = {0}, largest = {0};
  for (int i = 0; i < cases->count; i++)
    nm_groups_add(&sizes, cases->item[i], "%s", ((const entry *)cases->item[i])->at->size);
  int platforms = 0;
  for (int i = 0; i < cases->count; i++)
    platforms += i == 0 || ((const entry *)cases->item[i])->platform != ((const entry *)cases->item[i - 1])->platform;
  int shared = -1;
  for (int i = 0; i < sizes.count; i++)
    shared = sizes.group[i].count == platforms ? i : shared;
  bool *shown = nm_pool_allocate(&table->pool, sizes.count, sizeof *shown), all_beyond = true;
  int largest_sizes = 0;
  for (int i = 0; i < cases->count; i++) {
    const entry *one = cases->item[i], *next = i + 1 < cases->count ? cases->item[i + 1] : NULL;
    if (next && next->platform == one->platform)
      continue;
    bool *is_shown = &shown[nm_groups_find(&sizes, "%s", one->at->size) - sizes.group];
    largest_sizes += !*is_shown;
    *is_shown = true;
    all_beyond &= defeats_caches(one->at);
    nm_groups_add(&largest, cases->item[i], "all");
  }
  const bool merged = all_beyond && largest_sizes > 1;
  if (merged)
    add_line(table, report, largest.group, "beyond caches");
  for (int i = 0; i < sizes.count && !merged; i++)
    if (shown[i] || i == shared)
      add_line(table, report, &sizes.group[i], NULL);
  nm_groups_free(&sizes);
  nm_groups_free(&largest);
}

// A CPU runs the reference at the GPU's sizes too, which does not count.
static bool has_variant(const nm_lineup *at, const nm_platform *platform) {
  for (int i = 0; i < at->count; i++)
    if (at->results[i]->platform == platform && !nm_row_is_reference(at->results[i]->row))
      return true;
  return false;
}

nm_table nm_portability_table(const nm_report *report) {
  nm_table table = {
      .caption = "Side by side: the rate of the fastest variant, and its share of the ceiling that binds it",
      .note = "Portability is Pennycook, Sewall and Lee's figure: the harmonic mean of the shares over all "
              "these devices. It is 0 if one of them gave no right answer, and left out if one has no share, or one "
              "over 105% (marked !). "
              "Beyond caches: each device at its own largest size."};
  nm_contender contenders[NM_MOST_PLATFORMS];
  const int platform_count = nm_report_contenders(report, contenders);
  if (platform_count < 2 || platform_count > NM_MOST_PLATFORMS)
    return table;
  nm_table_add_column(&table, "benchmark", NM_COLUMN_WORDS);
  nm_table_add_column(&table, "size", NM_COLUMN_WORDS);
  NM_EACH (const nm_contender, one, contenders, platform_count) {
    nm_table_add_column(&table, nm_platform_heading(&table.pool, report, one->machine, one->platform),
                        NM_COLUMN_NUMBER);
    nm_table_add_column(&table, "", NM_COLUMN_ANNEX);
    nm_table_add_column(&table, "share", NM_COLUMN_NUMBER);
  }
  nm_groups benchmarks = {0};
  NM_EACH (const nm_contender, one, contenders, platform_count) {
    NM_EACH (const nm_topic, topic, one->machine->topics, one->machine->topic_count) {
      entry *entries = nm_pool_allocate(&table.pool, topic->count, sizeof *entries);
      for (int i = 0; i < topic->count; i++) {
        entries[i] = (entry){one->platform, &topic->cases[i]};
        if (has_variant(entries[i].at, one->platform))
          nm_groups_add(&benchmarks, &entries[i], "%s", topic->benchmark);
      }
    }
  }
  nm_table_add_column(&table, "portability", NM_COLUMN_NUMBER);
  for (int i = 0; i < benchmarks.count; i++)
    add_benchmark(&table, report, &benchmarks.group[i]);
  nm_groups_free(&benchmarks);
  return table;
}
