#include "driver/fleet/outputs.h"
#include "driver/reports/formats/csv.h"

#include <string.h>

// A glob that matches the model alone.
static const char *escaped(nm_pool *pool, const char *model) {
  char *glob = nm_pool_allocate(pool, 2 * strlen(model) + 1, 1);
  for (char *end = glob; *model; *end++ = *model++)
    if (strchr("*?[\\", *model))
      *end++ = '\\';
  return glob;
}

// Never with three decimals, which a spreadsheet in another locale would turn into an ambiguous number.
static const char *show_floor(nm_pool *pool, double floor) {
  const char *shown = nm_show_figure(pool, floor);
  return floor >= 1 && floor < 10 ? nm_pool_format(pool, "%.2f", floor) : shown;
}

// Likes that differ only in what a limit cannot name, such as the threads, share the lowest floor.
static void write_limit(nm_csv_line line, const nm_group *likes, double margin) {
  const nm_like *lowest = likes->item[0];
  for (int i = 1; i < likes->count; i++)
    if (((const nm_like *)likes->item[i])->median < lowest->median)
      lowest = likes->item[i];
  nm_pool pool = {0};
  nm_csv_text(&line, "device", escaped(&pool, lowest->test->device));
  nm_csv_text(&line, "benchmark", lowest->test->benchmark);
  nm_csv_text(&line, "variant", lowest->test->variant);
  nm_csv_text(&line, "size", lowest->test->size);
  nm_csv_text(&line, "unit", nm_unit_names[lowest->test->unit]);
  nm_csv_text(&line, "min", show_floor(&pool, lowest->median * (1 - margin)));
  nm_csv_text(&line, "max", "");
  nm_csv_text(&line, "note",
              nm_pool_format(&pool, "%g%% below the median of %d: from %s to %s", 100 * margin, lowest->count,
                             nm_show_figure(&pool, lowest->rates[0]),
                             nm_show_figure(&pool, lowest->rates[lowest->count - 1])));
  fputc('\n', line.out);
  nm_pool_free(&pool);
}

// The loads are left out: their rates depend on how long they run.
int nm_draft_limits(FILE *out, const nm_fleet *pilot, double margin, nm_error *error) {
  nm_groups tests = {0};
  NM_EACH (const nm_like, like, pilot->likes, pilot->like_count) {
    const nm_record_row *test = like->test;
    if (like->is_fair && !test->window && !*test->params)
      nm_groups_add(&tests, like, "%s\t%s\t%s\t%s", test->device, test->benchmark, test->variant, test->size);
  }
  for (int t = 0; t < tests.count; t++) {
    if (t == 0)
      write_limit((nm_csv_line){out, .is_header = true}, tests.group, margin);
    write_limit((nm_csv_line){.out = out}, &tests.group[t], margin);
  }
  const int count = tests.count;
  nm_groups_free(&tests);
  return count ? 0 : nm_fail(error, "the records have no figure to draft a limit from");
}
