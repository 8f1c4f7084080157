#include "driver/reports/compare/comparison.h"

#include "backends/backend.h"
#include "driver/reports/formats/csv.h"
#include "driver/reports/numbers.h"
#include "driver/reports/provenance.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

enum { MOST_VALUES_SHOWN = 4 };

// With their captions and the verdict, these make 24 lines.
enum { BRIEF_ROWS = 8, BRIEF_FACTS = 3, BRIEF_FINDINGS = 3, BRIEF_VALUE = 45 };

static const char *status_of(const nm_result *result) {
  return result->row ? nm_status_names[result->row->status] : "absent";
}

static void add_change(nm_table *table, const nm_change *change, bool is_brief) {
  nm_pool *pool = &table->pool;
  nm_table_row *row = nm_table_add_row(table);
  row->style = change->kind >= NM_CHANGE_SLOWER ? NM_ROW_FAILED : NM_ROW_PLAIN;
  const char **cell = row->cell;
  *cell++ = change->row->benchmark;
  *cell++ = nm_text_join(pool, change->row->variant, " ", change->row->params);
  *cell++ = is_brief ? nm_show_size(pool, change->row->size) : change->row->size;
  *cell++ = nm_text_join(pool, change->row->backend, " ", change->device);
  for (const nm_result *result = change->result; result < change->result + NM_SIDES; result++)
    *cell++ = nm_estimate_known(result->time) ? nm_show_time(pool, result->time) : status_of(result);
  *cell++ = nm_show_change(pool, change->ratio.median);
  *cell++ =
      nm_text_join(pool, nm_show_change(pool, change->ratio.low), " to ", nm_show_change(pool, change->ratio.high));
  *cell++ = isnan(change->margin) ? "" : nm_pool_format(pool, "%.2g%%", fmin(99, 100 * change->margin));
  *cell++ = change->pair_count ? nm_pool_format(pool, "%d", change->pair_count) : "";
  *cell = nm_change_names[change->kind];
  const nm_record_row *new = change->result[NM_NEW].row;
  row->remark = !is_brief && new != NULL &&*new->reason ? new->reason : NULL;
}

// Keeps the first `most` rows, and says how many more there were.
static void abridge(nm_table *table, int most) {
  table->note = NULL;
  if (table->row_count <= most)
    return;
  table->note = nm_pool_format(&table->pool, "And %d more, which --brief leaves out.", table->row_count - most);
  table->row_count = most;
}

static nm_table change_table(const nm_comparison *comparison, bool is_brief) {
  static const nm_column columns[] = {
      {"benchmark", NM_COLUMN_WORDS}, {"variant", NM_COLUMN_WORDS},       {"size", NM_COLUMN_WORDS},
      {"backend", NM_COLUMN_WORDS},   {"OLD", NM_COLUMN_NUMBER},          {"NEW", NM_COLUMN_NUMBER},
      {"change", NM_COLUMN_NUMBER},   {"95% interval", NM_COLUMN_NUMBER}, {"margin", NM_COLUMN_NUMBER},
      {"pairs", NM_COLUMN_NUMBER},    {"verdict", NM_COLUMN_WORDS}};
  nm_table table = {0};
  table.note =
      nm_pool_format(&table.pool,
                     "%s A row is the same if a slowdown by the margin is ruled out, and slower or faster only if "
                     "noise could not explain that in any of these rows.",
                     comparison->is_paired ? "The change is the median over pairs of runs that were taken together."
                                           : "The interval includes run-to-run variation.");
  table.caption = nm_pool_format(&table.pool, "Median times: %s of OLD against %s of NEW",
                                 nm_text_count(&table.pool, comparison->side[NM_OLD]->count, "record"),
                                 nm_text_count(&table.pool, comparison->side[NM_NEW]->count, "record"));
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  for (int i = 0; i < comparison->change_count; i++) {
    const nm_change *change = is_brief ? comparison->worst_first[i] : &comparison->changes[i];
    if (!is_brief || change->kind != NM_CHANGE_SAME)
      add_change(&table, change, is_brief);
  }
  if (is_brief)
    abridge(&table, BRIEF_ROWS);
  return table;
}

typedef struct side_fact {
  const char *value;
  int side;
} side_fact;

// Adds a line if one side has a value that the other has not.
static void add_difference(nm_table *table, const char *name, const nm_group *facts) {
  nm_groups values[NM_SIDES] = {0};
  for (int i = 0; i < facts->count; i++) {
    const side_fact *fact = facts->item[i];
    nm_groups_add(&values[fact->side], fact->value, "%s", fact->value);
  }
  bool differs = false;
  const char *shown[NM_SIDES] = {"", ""};
  for (int side = 0; side < NM_SIDES; side++)
    for (int i = 0; i < values[side].count; i++) {
      const char *value = values[side].group[i].item[0];
      differs |= !nm_groups_find(&values[!side], "%s", value);
      if (i <= MOST_VALUES_SHOWN)
        shown[side] = nm_text_join(&table->pool, shown[side], " / ", i < MOST_VALUES_SHOWN ? value : "...");
    }
  const char **cell = differs ? nm_table_add_row(table)->cell : NULL;
  for (int side = 0; side < NM_SIDES; side++) {
    if (cell) {
      cell[0] = name;
      cell[1 + side] = *shown[side] ? shown[side] : "(none)";
    }
    nm_groups_free(&values[side]);
  }
}

static nm_table provenance_table(const nm_comparison *comparison) {
  static const nm_column columns[] = {{"what", NM_COLUMN_WORDS}, {"OLD", NM_COLUMN_WORDS}, {"NEW", NM_COLUMN_WORDS}};
  nm_table table = {.caption = "What differs in the provenance"};
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  nm_groups names = {0}, facts = {0};
  for (int side = 0; side < NM_SIDES; side++)
    for (int i = 0; i < comparison->side[side]->count; i++) {
      const nm_record *record = &comparison->side[side]->records[i];
      side_fact *own = nm_pool_allocate(&table.pool, record->fact_count, sizeof *own);
      for (int j = 0; j < record->fact_count; j++) {
        const char *name = record->facts[j].name;
        own[j] = (side_fact){record->facts[j].value, side};
        nm_groups_add(&names, name, "%s", name);
        nm_groups_add(&facts, &own[j], "%s", name);
      }
    }
  for (int i = 0; i < facts.count; i++)
    if (nm_fact_is_lasting(names.group[i].item[0]))
      add_difference(&table, names.group[i].item[0], &facts.group[i]);
  nm_groups_free(&names);
  nm_groups_free(&facts);
  return table;
}

static void add_provenance(const nm_document *document, const nm_comparison *comparison, bool is_brief) {
  nm_table table = provenance_table(comparison);
  if (table.row_count == 0)
    document->format->paragraph(document->out, "Nothing differs in the provenance.");
  if (is_brief)
    abridge(&table, BRIEF_FACTS);
  for (int i = 0; is_brief && i < table.row_count; i++)
    for (int side = 0; side < NM_SIDES; side++)
      table.rows[i].cell[1 + side] = nm_text_cut(&table.pool, table.rows[i].cell[1 + side], BRIEF_VALUE);
  nm_document_add_table(document, &table);
}

// A page leads with the verdict; on a terminal it is the end that stays in sight.
void nm_write_comparison(const nm_document *document, const nm_comparison *comparison, bool is_brief) {
  nm_pool pool = {0};
  nm_table changes = change_table(comparison, is_brief);
  const nm_verdict verdict =
      nm_verdict_abridged(&comparison->verdict, &pool, is_brief ? BRIEF_FINDINGS + 1 : NM_MOST_FINDINGS);
  if (document->format == &nm_text_format) {
    nm_document_add_table(document, &changes);
    add_provenance(document, comparison, is_brief);
    document->format->verdict(document->out, &verdict);
  } else {
    document->format->begin(document->out, "nestmark comparison");
    document->format->verdict(document->out, &verdict);
    add_provenance(document, comparison, is_brief);
    nm_document_add_table(document, &changes);
    fputs(document->format->ending, document->out);
  }
  nm_pool_free(&pool);
}

static void write_line(FILE *out, bool is_header, const nm_change *change) {
  nm_csv_line *to = &(nm_csv_line){.out = out, .is_header = is_header};
  const nm_result *old = &change->result[NM_OLD], *new = &change->result[NM_NEW];
  nm_csv_text(to, "device", change->device);
  nm_csv_text(to, "backend", change->row->backend);
  nm_csv_text(to, "benchmark", change->row->benchmark);
  nm_csv_text(to, "variant", change->row->variant);
  nm_csv_text(to, "size", change->row->size);
  nm_csv_text(to, "params", change->row->params);
  nm_csv_text(to, "verdict", nm_change_names[change->kind]);
  nm_csv_text(to, "old_status", status_of(old));
  nm_csv_text(to, "new_status", status_of(new));
  nm_csv_whole(to, "old_runs", true, old->run_count);
  nm_csv_whole(to, "new_runs", true, new->run_count);
  nm_csv_number(to, "old_s", old->time.median);
  nm_csv_number(to, "new_s", new->time.median);
  nm_csv_number(to, "ratio", change->ratio.median);
  nm_csv_number(to, "ratio_low", change->ratio.low);
  nm_csv_number(to, "ratio_high", change->ratio.high);
  nm_csv_number(to, "margin", change->margin);
  nm_csv_whole(to, "pairs", change->pair_count, change->pair_count);
  fputc('\n', out);
}

void nm_write_comparison_csv(FILE *out, const nm_comparison *comparison) {
  write_line(out, true, &(nm_change){.row = &(nm_record_row){0}});
  for (int i = 0; i < comparison->change_count; i++)
    write_line(out, false, &comparison->changes[i]);
}
