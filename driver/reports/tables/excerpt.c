// One table of chosen columns, narrow and short enough for a column of a paper.
#include "driver/reports/tables/columns.h"

#include "backends/backend.h"
#include "driver/reports/numbers.h"
#include "driver/reports/provenance.h"
#include "driver/support/groups.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

// So many lines fill a column of a page.
enum { MOST_LINES = 54 };

static const char *const column_names[NM_MOST_CHOSEN_COLUMNS] = {
    "benchmark", "size",      "variant", "role",  "time",      "rate", "speedup", "peer",
    "ceiling",   "transfers", "grid",    "block", "registers", "runs", "status"};
static const int column_cells[NM_MOST_CHOSEN_COLUMNS] = {
    NM_CELL_BENCHMARK, NM_CELL_SIZE,    NM_CELL_VARIANT,   NM_CELL_ROLE,    NM_CELL_TIME,
    NM_CELL_RATE,      NM_CELL_SPEEDUP, NM_CELL_PEER,      NM_CELL_CEILING, NM_CELL_TRANSFERS,
    NM_CELL_GRID,      NM_CELL_BLOCK,   NM_CELL_REGISTERS, NM_CELL_RUNS,    NM_CELL_STATUS};

static bool has_column(const nm_column_choice *choice, int cell) {
  for (int i = 0; i < choice->count; i++)
    if (choice->cell[i] == cell)
      return true;
  return false;
}

static void add_column(nm_column_choice *choice, int cell) {
  if (!has_column(choice, cell))
    choice->cell[choice->count++] = cell;
}

int nm_columns_parse(const char *list, nm_column_choice *choice, nm_error *error) {
  char *names = nm_format("%s", list), *rest = NULL;
  int found = nm_fail(error, "--columns names no column");
  for (const char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
    found = nm_name_find("column", name, column_names, NM_LENGTH(column_names), error);
    if (found < 0)
      break;
    add_column(choice, column_cells[found]);
  }
  free(names);
  if (found >= 0)
    *error = (nm_error){""};
  return found < 0 ? -1 : 0;
}

typedef struct excerpt {
  const nm_report *report;
  const nm_machine *machine;
  const nm_platform *platform;
  const nm_result **lines;
  int count;
  bool has_only_fastest;
} excerpt;

static bool has_platform(const nm_lineup *at, const nm_platform *platform) {
  for (int i = 0; i < at->count; i++)
    if (at->results[i]->platform == platform && nm_row_is_default(at->results[i]->row))
      return true;
  return false;
}

// What failed keeps its line, even among the fastest.
static void add_lineup(excerpt *from, const nm_lineup *at) {
  const nm_result *fastest = nm_lineup_fastest(at, from->platform);
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    if (result->platform == from->platform && nm_row_is_default(result->row) &&
        (!from->has_only_fastest || result == fastest || result->row->status > NM_STATUS_PASS))
      from->lines[from->count++] = result;
  }
}

// Each benchmark at the chosen sizes, or else at its largest. The ceilings only if nothing else is selected.
static void find_lines(excerpt *from) {
  const nm_machine *machine = from->machine;
  from->count = 0;
  bool has_benchmark = false;
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count) {
    const bool is_ceiling = nm_text_equal(topic->family, "ceiling");
    if (is_ceiling && has_benchmark)
      break;
    int first = topic->count - 1;
    while (first > 0 && (from->report->selection.size_count || !has_platform(&topic->cases[first], from->platform)))
      first--;
    for (int i = first; i < topic->count; i++)
      add_lineup(from, &topic->cases[i]);
    has_benchmark |= !is_ceiling && from->count > 0;
  }
}

static void fill_line(nm_pool *pool, const char **cell, const excerpt *from, const nm_result *result) {
  for (int i = 0; i < NM_CELL_COUNT; i++)
    cell[i] = "";
  nm_fill_result(pool, cell, from->machine, result);
  cell[NM_CELL_BENCHMARK] = result->row->benchmark;
  cell[NM_CELL_SIZE] = nm_show_size(pool, result->row->size);
  cell[NM_CELL_RUNS] = nm_pool_format(pool, "%d", result->run_count);
  if (*cell[NM_CELL_RATE])
    cell[NM_CELL_RATE + 1] = nm_starred(pool, nm_unit_names[result->row->unit], result);
  cell[NM_CELL_CEILING + 1] = nm_starred(pool, nm_ceiling_name(result->ceiling), result->ceiling);
  nm_fill_ratio(pool, &cell[NM_CELL_SPEEDUP], nm_local_speedup(result));
}

typedef const char *line[NM_CELL_COUNT];

static bool is_constant(line *lines, int count, int cell) {
  for (int i = 1; i < count; i++)
    if (!nm_text_equal(lines[i][cell], lines[0][cell]))
      return false;
  return true;
}

static nm_column_choice usual_columns(line *lines, int count) {
  nm_column_choice choice = {0};
  for (int cell = NM_CELL_BENCHMARK; cell <= NM_CELL_VARIANT; cell++)
    if (!is_constant(lines, count, cell) || (cell == NM_CELL_VARIANT && choice.count == 0))
      add_column(&choice, cell);
  const int names = choice.count;
  add_column(&choice, NM_CELL_TIME);
  if (names == 1)
    add_column(&choice, NM_CELL_RATE);
  add_column(&choice, NM_CELL_SPEEDUP);
  if (names < 3)
    add_column(&choice, NM_CELL_CEILING);
  return choice;
}

// What all lines have in common is said once, in the caption.
static const char *caption_of(nm_pool *pool, const excerpt *from, line *lines, const nm_column_choice *choice) {
  const nm_record_row *first = from->lines[0]->row;
  const bool has_one_benchmark = is_constant(lines, from->count, NM_CELL_BENCHMARK);
  const char *opening = !from->has_only_fastest ? "Times"
                        : from->count > 1       ? "The fastest variants"
                                                : "The fastest variant";
  const char *subject = nm_text_join(pool, opening, " of ", has_one_benchmark ? first->benchmark : "");
  if (is_constant(lines, from->count, NM_CELL_VARIANT) && !has_column(choice, NM_CELL_VARIANT))
    subject = nm_pool_format(pool, "%s (%s%s)", subject, from->has_only_fastest ? "" : "variant ", first->variant);
  if (is_constant(lines, from->count, NM_CELL_SIZE) && *first->size)
    subject = has_one_benchmark ? nm_pool_format(pool, "%s at %s", subject, nm_show_named_size(pool, first->size))
                                : nm_pool_format(pool, "%s at size %s", subject, lines[0][NM_CELL_SIZE]);
  const char *device =
      nm_text_join(pool, nm_platform_title(pool, from->platform), " ", nm_machine_marks(pool, from->machine));
  return nm_pool_format(pool, "%s on the %s.", subject, device);
}

static const char *note_of(nm_pool *pool, const excerpt *from, const nm_column_choice *choice) {
  nm_run_range runs = {0};
  const char *baselines = "";
  nm_groups named = {0};
  bool is_cached = false, is_above = false;
  for (int i = 0; i < from->count; i++) {
    const nm_result *result = from->lines[i], *baseline = nm_local_baseline(result);
    nm_run_range_include(&runs, result);
    const char *name = baseline ? nm_result_name(pool, baseline) : NULL;
    if (name && !nm_groups_find(&named, "%s", name)) {
      nm_groups_add(&named, baseline, "%s", name);
      baselines = nm_text_join(pool, baselines, " or ", name);
    }
    is_cached |= has_column(choice, NM_CELL_RATE) && nm_result_is_cache_rate(result);
    is_cached |= has_column(choice, NM_CELL_CEILING) && result->ceiling && nm_result_is_cache_rate(result->ceiling);
    is_above |= has_column(choice, NM_CELL_CEILING) && nm_result_is_above_ceiling(result);
  }
  nm_groups_free(&named);
  const char *note = "";
  if (runs.most == 1)
    note = "Medians of the samples in one run. Their 95% intervals leave out run-to-run variation.";
  else if (runs.most)
    note = nm_pool_format(pool, "Medians of %s, with 95%% intervals.", nm_show_run_range(pool, runs));
  if (*baselines && has_column(choice, NM_CELL_SPEEDUP))
    note = nm_text_join(pool, note, " ", nm_pool_format(pool, "Speedup is over %s.", baselines));
  return nm_text_join(pool, note, " ", nm_explain_marks(pool, is_cached, is_above));
}

static bool has_annex(int cell) {
  return cell + 1 < NM_CELL_COUNT && nm_result_columns[cell + 1].kind == NM_COLUMN_ANNEX;
}

static void fill_table(nm_table *table, const excerpt *from, line *lines, const nm_column_choice *choice) {
  for (int c = 0; c < choice->count; c++)
    nm_table_add_columns(table, &nm_result_columns[choice->cell[c]], 1 + has_annex(choice->cell[c]));
  for (int i = 0; i < from->count; i++) {
    nm_table_row *row = nm_table_add_row(table);
    row->style = from->lines[i]->row->status > NM_STATUS_PASS ? NM_ROW_FAILED : NM_ROW_PLAIN;
    const char **cell = row->cell;
    for (int c = 0; c < choice->count; c++)
      for (int part = 0; part <= has_annex(choice->cell[c]); part++)
        *cell++ = lines[i][choice->cell[c] + part];
  }
}

// So that several excerpts can stand in one paper.
static const char *label_of(nm_pool *pool, const excerpt *from) {
  const nm_selection *selection = &from->report->selection;
  const char *label = "nestmark";
  for (int i = 0; i < selection->pattern_count; i++)
    label = nm_text_join(pool, label, " ", selection->patterns[i]);
  for (int i = 0; i < selection->size_count; i++)
    label = nm_text_join(pool, label, " ", selection->sizes[i]);
  label = nm_text_join(pool, label, " ", from->report->machine_count > 1 ? from->machine->label : "");
  return nm_text_join(pool, label, " ", from->platform->label);
}

nm_table nm_excerpt_table(const nm_report *report, const nm_machine *machine, const nm_platform *platform,
                          nm_column_choice choice, bool only_fastest) {
  nm_table table = {0};
  nm_pool *pool = &table.pool;
  excerpt from = {report, machine, platform, nm_pool_allocate(pool, machine->result_count, sizeof(void *)),
                  .has_only_fastest = only_fastest};
  find_lines(&from);
  if (from.count > MOST_LINES) {
    from.has_only_fastest = true;
    find_lines(&from);
  }
  if (from.count == 0)
    return table;
  line *lines = nm_pool_allocate(pool, from.count, sizeof *lines);
  bool needs_status = false;
  for (int i = 0; i < from.count; i++) {
    fill_line(pool, lines[i], &from, from.lines[i]);
    needs_status |= from.lines[i]->row->status != NM_STATUS_PASS || from.lines[i]->flags & NM_FLAG_DISTURBED;
  }
  if (choice.count == 0)
    choice = usual_columns(lines, from.count);
  if (needs_status)
    add_column(&choice, NM_CELL_STATUS);
  fill_table(&table, &from, lines, &choice);
  table.caption = caption_of(pool, &from, lines, &choice);
  table.note = note_of(pool, &from, &choice);
  table.label = label_of(pool, &from);
  return table;
}
