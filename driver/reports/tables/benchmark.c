#include "driver/reports/tables/columns.h"

#include "driver/reports/numbers.h"
#include "driver/reports/provenance.h"
#include "driver/reports/verdict.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

static const char *name_with_time(nm_pool *pool, const char *relation, const char *name, const nm_result *result) {
  return nm_pool_format(
      pool, "%s %s, %s", relation, name,
      nm_text_join(pool, nm_show_time(pool, result->time), " ", nm_show_interval(pool, result->time)));
}

// `last` is the platform's last result; its first may be the reference, which has no neighbours.
static const char *section_title(nm_pool *pool, const nm_result *last) {
  const char *text = "";
  if (last->baseline)
    text = name_with_time(pool, "speedup over", nm_result_name(pool, last->baseline), last->baseline);
  else if (!nm_row_is_ceiling(last->row))
    text = "no baseline was measured";
  if (nm_result_has_own_gain(last))
    text = nm_text_join(pool, text, "; ",
                        name_with_time(pool, "gain over", last->first_parallel->row->variant, last->first_parallel));
  if (last->peer)
    text = nm_text_join(pool, text, "; ", nm_pool_format(pool, "the peer is %s", last->peer->row->variant));
  return nm_text_join(
      pool, nm_pool_format(pool, "%s on %s", nm_show_named_size(pool, last->row->size), last->platform->label), ": ",
      text);
}

// Of a variant's swept shapes that passed, only the fastest is worth a line.
static void add_section(nm_table *table, const nm_machine *machine, const nm_lineup *at,
                        const nm_result *const *results, int count) {
  nm_groups lines = {0};
  for (int i = 0; i < count; i++) {
    const nm_record_row *row = results[i]->row;
    const bool is_swept = *row->params && row->status == NM_STATUS_PASS;
    nm_groups_add(&lines, results[i], "%s\t%d", row->variant, is_swept ? -1 : i);
  }
  const nm_result *fastest = nm_lineup_fastest(at, results[0]->platform);
  nm_pool *pool = &table->pool;
  NM_EACH (const nm_group, line, lines.group, lines.count) {
    const nm_result *result = line->item[0];
    for (int i = 1; i < line->count; i++)
      result = nm_result_beats(line->item[i], result) ? line->item[i] : result;
    nm_table_row *row = nm_table_add_row(table);
    row->section = line == lines.group ? section_title(pool, results[count - 1]) : NULL;
    row->style = result->row->status > NM_STATUS_PASS ? NM_ROW_FAILED : result == fastest ? NM_ROW_BEST : NM_ROW_PLAIN;
    nm_fill_result(pool, row->cell, machine, result);
    if (line->count > 1)
      table->note =
          "A line with a launch shape is the fastest of that variant's sweep; the CSV report has all its points.";
    row->remark = *result->row->reason && !nm_missing_library(result->row) ? result->row->reason : NULL;
  }
  nm_groups_free(&lines);
}

nm_table nm_benchmark_table(const nm_machine *machine, const nm_topic *topic) {
  nm_table table = {0};
  table.caption = nm_pool_format(&table.pool, "%s on %s", topic->benchmark, nm_machine_title(&table.pool, machine));
  nm_table_add_columns(&table, nm_result_columns, NM_CELL_COUNT);
  table.columns[NM_CELL_RATE].title = nm_unit_names[topic->cases[0].results[0]->row->unit];
  bool has_gain = false;
  NM_EACH (const nm_lineup, at, topic->cases, topic->count)
    for (int first = 0, end = 0; first < at->count; first = end) {
      while (end < at->count && at->results[end]->platform == at->results[first]->platform)
        end++;
      add_section(&table, machine, at, at->results + first, end - first);
      has_gain |= nm_result_has_own_gain(at->results[end - 1]);
    }
  if (has_gain)
    table.note = nm_text_join(&table.pool, nm_gain_explanation, " ", table.note ? table.note : "");
  return table;
}
