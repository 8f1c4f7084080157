// The few figures that matter.
#include "driver/records/peaks.h"
#include "driver/reports/tables/columns.h"

#include "backends/backend.h"
#include "driver/reports/numbers.h"
#include "driver/reports/provenance.h"
#include "driver/reports/published/published.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

static bool is_ceiling(const nm_topic *topic) {
  return nm_row_is_ceiling(topic->cases[0].results[0]->row);
}

static void count_statuses(const nm_topic *topic, const nm_platform *platform, int counts[NM_STATUS_COUNT]) {
  NM_EACH (const nm_lineup, at, topic->cases, topic->count)
    for (int i = 0; i < at->count; i++)
      if (at->results[i]->platform == platform && !nm_row_is_reference(at->results[i]->row))
        counts[at->results[i]->row->status]++;
}

// "2 wrong, 10 pass"; "" if nothing ran.
static const char *show_statuses(nm_pool *pool, const int counts[NM_STATUS_COUNT]) {
  const char *text = "";
  for (int status = NM_STATUS_COUNT - 1; status >= 0; status--)
    if (counts[status])
      text = nm_text_join(pool, text, ", ", nm_pool_format(pool, "%d %s", counts[status], nm_status_names[status]));
  return text;
}

static bool any_failed(const int counts[NM_STATUS_COUNT]) {
  return counts[NM_STATUS_WRONG] || counts[NM_STATUS_ERROR] || counts[NM_STATUS_INCONCLUSIVE];
}

// A row that ends in the counts, or NULL if nothing ran.
static nm_table_row *add_counted_row(nm_table *table, const int counts[NM_STATUS_COUNT]) {
  const char *statuses = show_statuses(&table->pool, counts);
  if (!*statuses)
    return NULL;
  nm_table_row *row = nm_table_add_row(table);
  row->style = any_failed(counts) ? NM_ROW_FAILED : NM_ROW_PLAIN;
  const bool all_passed = !counts[NM_STATUS_SKIPPED] && row->style == NM_ROW_PLAIN;
  row->cell[table->column_count - 1] = all_passed ? nm_status_names[NM_STATUS_PASS] : statuses;
  return row;
}

// Its speedup and its share of the ceiling are no better than what they are taken against.
static bool rests_on_disturbed(const nm_result *best) {
  const nm_result *const parts[] = {best, best->baseline, best->peer, best->ceiling};
  for (int p = 0; p < NM_LENGTH(parts); p++)
    if (parts[p] && parts[p]->flags & NM_FLAG_DISTURBED)
      return true;
  return false;
}

static void fill_fastest(nm_pool *pool, const char **cell, const nm_machine *machine, const nm_result *best) {
  *cell++ = nm_show_size(pool, best->row->size);
  *cell++ = best->row->variant;
  *cell++ = nm_show_time(pool, best->time);
  *cell++ = nm_show_interval(pool, best->time);
  *cell++ = nm_show_number(pool, best->rate, "");
  *cell++ = nm_estimate_known(best->rate) ? nm_starred(pool, nm_unit_names[best->row->unit], best) : "";
  nm_fill_ratio(pool, cell, best->speedup);
  cell += 2;
  *cell++ = best->baseline ? nm_show_time(pool, best->baseline->time) : "";
  *cell++ = nm_result_has_own_gain(best) ? nm_show_number(pool, best->gain, "×") : "";
  *cell++ = nm_result_has_own_gain(best) ? nm_pool_format(pool, "over %s", best->first_parallel->row->variant) : "";
  *cell++ = nm_show_number(pool, best->over_peer, "×");
  *cell++ = nm_show_result_share(pool, best);
  *cell++ = nm_starred(pool, nm_ceiling_name(best->ceiling), best->ceiling);
  *cell = nm_show_runs(pool, machine, best);
}

// Names the baseline that most benchmarks have, and then the exceptions.
static const char *name_baselines(nm_pool *pool, const nm_groups *baselines) {
  const nm_group *usual = baselines->group;
  NM_EACH (const nm_group, group, baselines->group, baselines->count)
    usual = group->count > usual->count ? group : usual;
  const char *text = nm_result_name(pool, ((const nm_result *)usual->item[0])->baseline);
  NM_EACH (const nm_group, group, baselines->group, baselines->count)
    for (int i = 0; group != usual && i < group->count; i++) {
      const nm_result *best = group->item[i];
      text = nm_pool_format(pool, "%s; for %s, %s", text, best->row->benchmark, nm_result_name(pool, best->baseline));
    }
  return nm_pool_format(pool, "The baseline is %s.", text);
}

nm_table nm_fastest_table(const nm_machine *machine, const nm_platform *platform) {
  static const nm_column columns[] = {
      {"benchmark", NM_COLUMN_WORDS}, {"size", NM_COLUMN_NUMBER},    {"fastest", NM_COLUMN_WORDS},
      {"time", NM_COLUMN_NUMBER},     {"", NM_COLUMN_ANNEX},         {"rate", NM_COLUMN_NUMBER},
      {"", NM_COLUMN_ANNEX},          {"speedup", NM_COLUMN_NUMBER}, {"", NM_COLUMN_ANNEX},
      {"baseline", NM_COLUMN_NUMBER}, {"gain", NM_COLUMN_NUMBER},    {"", NM_COLUMN_ANNEX},
      {"vs peer", NM_COLUMN_NUMBER},  {"ceiling", NM_COLUMN_NUMBER}, {"", NM_COLUMN_ANNEX},
      {"runs", NM_COLUMN_NUMBER},     {"status", NM_COLUMN_WORDS}};
  nm_table table = {0};
  nm_pool *pool = &table.pool;
  table.caption = nm_pool_format(pool, "Fastest variants at the largest sizes: %s of %s",
                                 nm_platform_title(pool, platform), nm_machine_title(pool, machine));
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  nm_groups baselines = {0};
  bool has_star = false, has_exclamation = false, has_gain = false;
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count) {
    int counts[NM_STATUS_COUNT] = {0};
    count_statuses(topic, platform, counts);
    nm_table_row *row = is_ceiling(topic) ? NULL : add_counted_row(&table, counts);
    const nm_result *best = nm_topic_fastest(topic, platform);
    if (row)
      row->cell[0] = topic->benchmark;
    if (!row || !best)
      continue;
    fill_fastest(pool, row->cell + 1, machine, best);
    const char **status = &row->cell[table.column_count - 1];
    *status = nm_text_join(pool, *status, ", ", rests_on_disturbed(best) ? "disturbed" : "");
    has_star |= nm_result_is_cache_rate(best) || (best->ceiling && nm_result_is_cache_rate(best->ceiling));
    has_exclamation |= nm_result_is_above_ceiling(best);
    has_gain |= nm_result_has_own_gain(best);
    if (best->baseline)
      nm_groups_add(&baselines, best, "%s", nm_result_name(pool, best->baseline));
  }
  table.note = nm_text_join(pool, baselines.count ? name_baselines(pool, &baselines) : "No baseline was measured.", " ",
                            has_gain ? nm_gain_explanation : "");
  table.note = nm_text_join(pool, table.note, " ", nm_explain_marks(pool, has_star, has_exclamation));
  nm_groups_free(&baselines);
  return table;
}

// Says so if only some of the family's benchmarks have the figure.
static nm_estimate mean_of(nm_pool *pool, const nm_estimate *values, int count, const char **coverage) {
  int known = 0;
  for (int i = 0; i < count; i++)
    known += nm_estimate_known(values[i]);
  *coverage = known && known < count ? nm_pool_format(pool, "(%d of %d)", known, count) : "";
  return nm_estimate_geometric_mean(values, count);
}

static void add_family(nm_table *table, const nm_machine *machine, const nm_topic *topics, int count,
                       const nm_platform *platform) {
  enum { SPEEDUP, GAIN, OVER_PEER, SHARE, FIGURES };
  nm_pool *pool = &table->pool;
  nm_estimate *values = nm_pool_allocate(pool, count, FIGURES * sizeof *values);
  int counts[NM_STATUS_COUNT] = {0};
  nm_run_range runs = {0};
  for (int i = 0; i < count; i++) {
    count_statuses(&topics[i], platform, counts);
    const nm_result *best = nm_topic_fastest(&topics[i], platform);
    values[SPEEDUP * count + i] = best ? best->speedup : NM_NO_ESTIMATE;
    nm_run_range_include(&runs, best);
    values[GAIN * count + i] = best && nm_result_has_own_gain(best) ? best->gain : NM_NO_ESTIMATE;
    values[OVER_PEER * count + i] = best ? best->over_peer : NM_NO_ESTIMATE;
    values[SHARE * count + i] = best ? nm_result_efficiency(best) : NM_NO_ESTIMATE;
  }
  nm_table_row *row = add_counted_row(table, counts);
  if (!row)
    return;
  const char **cell = row->cell, *coverage;
  *cell++ = platform->label;
  *cell++ = topics->family;
  *cell++ = nm_pool_format(pool, "%d", count);
  for (size_t figure = 0; figure < FIGURES; figure++, cell += 2) {
    const nm_estimate mean = mean_of(pool, values + figure * count, count, &coverage);
    nm_fill_ratio(pool, cell, mean);
    if (figure == SHARE) {
      cell[0] = nm_show_share(pool, mean);
      cell[1] = "";
    }
    cell[1] = nm_text_join(pool, cell[1], " ", coverage);
  }
  *cell = machine->record_count > 1 && runs.most ? nm_show_run_range(pool, runs) : "";
}

static const char *explain_family_ratios(nm_pool *pool, const nm_report *report, const nm_machine *machine) {
  const nm_result *example = NULL;
  bool has_gain = false;
  NM_EACH (const nm_result, result, machine->results, machine->result_count) {
    const bool is_shown = result->platform->is_selected && nm_row_is_default(result->row);
    example = is_shown && result->baseline ? result : example;
    has_gain |= is_shown && nm_result_has_own_gain(result);
  }
  const char *gain = has_gain ? nm_gain_explanation : "";
  if (!example)
    return gain;
  const char *baseline = report->selection.baseline            ? nm_text_printable(pool, report->selection.baseline)
                         : example->baseline->platform->is_cpu ? "the plain OpenMP loop on the CPU's threads"
                                                               : "the GPU's first parallel variant";
  return nm_text_join(pool, nm_pool_format(pool, "Speedup is over %s.", baseline), " ", gain);
}

nm_table nm_family_table(const nm_report *report, const nm_machine *machine, bool is_brief) {
  static const nm_column columns[] = {{"device", NM_COLUMN_WORDS},
                                      {"family", NM_COLUMN_WORDS},
                                      {"benchmarks", NM_COLUMN_NUMBER},
                                      {"speedup", NM_COLUMN_NUMBER},
                                      {"", NM_COLUMN_ANNEX},
                                      {"gain", NM_COLUMN_NUMBER},
                                      {"", NM_COLUMN_ANNEX},
                                      {"vs peer", NM_COLUMN_NUMBER},
                                      {"", NM_COLUMN_ANNEX},
                                      {"of ceiling", NM_COLUMN_NUMBER},
                                      {"", NM_COLUMN_ANNEX},
                                      {"from", NM_COLUMN_NUMBER},
                                      {"status", NM_COLUMN_WORDS}};
  nm_table table = {0};
  nm_pool *pool = &table.pool;
  table.caption =
      nm_pool_format(pool, "Geometric means of the fastest variants on %s", nm_machine_title(pool, machine));
  table.note = explain_family_ratios(pool, report, machine);
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  for (int i = 0; i < machine->platform_count; i++)
    for (int first = 0, length; first < machine->topic_count; first += length) {
      length = nm_family_length(machine, first);
      if (!is_ceiling(&machine->topics[first]) &&
          (!is_brief || nm_platform_is_first_of_kind(machine, &machine->platforms[i])))
        add_family(&table, machine, &machine->topics[first], length, &machine->platforms[i]);
    }
  return table;
}

enum { RATE, DOUBT, OF_PEAK, RUNS, PUBLISHED, CELLS_PER_PLATFORM };

static void fill_ceiling(nm_pool *pool, nm_table_row *row, const nm_machine *machine, const nm_topic *topic,
                         int place) {
  const nm_platform *platform = &machine->platforms[place];
  const nm_result *best = nm_topic_fastest(topic, platform);
  const char **cell = &row->cell[1 + CELLS_PER_PLATFORM * place];
  int counts[NM_STATUS_COUNT] = {0};
  count_statuses(topic, platform, counts);
  counts[NM_STATUS_PASS] = 0;
  if (any_failed(counts))
    row->style = NM_ROW_FAILED;
  if (any_failed(counts) || !best)
    cell[DOUBT] = show_statuses(pool, counts);
  if (!best)
    return;
  const bool is_latency = best->row->unit == NM_UNIT_LOADS;
  const double share = best->rate.median / nm_row_peak(platform->record, platform->facts, best->row).rate;
  cell[RATE] = is_latency ? nm_show_latency(pool, best->rate) : nm_show_rate(pool, best);
  cell[OF_PEAK] = isnan(share) ? "" : nm_pool_format(pool, "%.0f%%", 100 * share);
  cell[DOUBT] = nm_text_join(pool, nm_show_interval(pool, is_latency ? best->time : best->rate), " ", cell[DOUBT]);
  if (is_latency && best->flags & NM_FLAG_DISTURBED)
    cell[DOUBT] = nm_text_join(pool, "disturbed", " ", cell[DOUBT]);
  cell[RUNS] = nm_show_runs(pool, machine, best);
  if (nm_platform_is_first_of_kind(machine, platform))
    cell[PUBLISHED] = is_latency ? nm_show_latency(pool, nm_published_rate(machine, best))
                                 : nm_show_number(pool, nm_published_rate(machine, best), "");
}

nm_table nm_ceiling_table(const nm_machine *machine) {
  nm_table table = {0};
  nm_pool *pool = &table.pool;
  table.caption =
      nm_pool_format(pool, "Ceilings measured on %s, at the largest sizes", nm_machine_title(pool, machine));
  nm_table_add_column(&table, "ceiling", NM_COLUMN_WORDS);
  NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count) {
    const nm_column columns[CELLS_PER_PLATFORM] = {{platform->label, NM_COLUMN_NUMBER},
                                                   {"", NM_COLUMN_ANNEX},
                                                   {"of peak", NM_COLUMN_NUMBER},
                                                   {"runs", NM_COLUMN_NUMBER},
                                                   {"published", NM_COLUMN_NUMBER}};
    nm_table_add_columns(&table, columns, CELLS_PER_PLATFORM);
  }
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count) {
    if (!is_ceiling(topic))
      continue;
    nm_table_row *row = nm_table_add_row(&table);
    row->cell[0] = topic->benchmark;
    for (int place = 0; place < machine->platform_count; place++)
      fill_ceiling(pool, row, machine, topic, place);
  }
  return table;
}
