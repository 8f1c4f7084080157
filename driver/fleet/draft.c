#include "driver/fleet/network/network.h"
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

typedef struct drafted {
  const char *model;
  const nm_record_row *test;
  const char *unit, *min, *max, *note;
} drafted;

typedef struct sheet {
  FILE *out;
  int count;
  nm_pool pool;
} sheet;

static void write_cells(nm_csv_line line, nm_pool *pool, const drafted *limit) {
  nm_csv_text(&line, "device", escaped(pool, limit->model));
  nm_csv_text(&line, "benchmark", limit->test->benchmark);
  nm_csv_text(&line, "variant", limit->test->variant);
  nm_csv_text(&line, "size", limit->test->size);
  nm_csv_text(&line, "unit", limit->unit);
  nm_csv_text(&line, "min", limit->min);
  nm_csv_text(&line, "max", limit->max);
  nm_csv_text(&line, "note", limit->note);
  fputc('\n', line.out);
}

static void write_limit(sheet *to, const drafted *limit) {
  if (to->count++ == 0)
    write_cells((nm_csv_line){to->out, .is_header = true}, &to->pool, limit);
  write_cells((nm_csv_line){.out = to->out}, &to->pool, limit);
}

static void write_floor(sheet *to, const char *model, const nm_like *like, double margin) {
  nm_pool *pool = &to->pool;
  write_limit(to, &(drafted){model, like->test, nm_unit_names[like->test->unit],
                             show_floor(pool, like->median * (1 - margin)), "",
                             nm_pool_format(pool, "%g%% below the median of %d: from %s to %s", 100 * margin,
                                            like->count, nm_show_figure(pool, like->rates[0]),
                                            nm_show_figure(pool, like->rates[like->count - 1]))});
}

// The loads are left out: their rates depend on how long they run. Likes that differ only in what a limit cannot name,
// such as the threads, share the lowest floor.
static void draft_for_nodes(sheet *to, const nm_fleet *pilot, double margin) {
  nm_groups tests = {0};
  NM_EACH (const nm_like, like, pilot->likes, pilot->like_count) {
    const nm_record_row *test = like->test;
    if (like->is_fair && !test->window && !*test->params)
      nm_groups_add(&tests, like, "%s\t%s\t%s\t%s", test->device, test->benchmark, test->variant, test->size);
  }
  NM_EACH (const nm_group, likes, tests.group, tests.count) {
    const nm_like *lowest = likes->item[0];
    for (int i = 1; i < likes->count; i++)
      if (((const nm_like *)likes->item[i])->median < lowest->median)
        lowest = likes->item[i];
    write_floor(to, lowest->test->device, lowest, margin);
  }
  nm_groups_free(&tests);
}

// The collectives are left out, since their rates depend on the number of ranks; and so are the streams both ways,
// which vary too much for a narrow margin. A port's latency follows its place in the network, and gets a wide one.
static void draft_for_network(sheet *to, const nm_network_test *test, double margin) {
  enum { LATENCY_MARGINS = 10 };
  nm_pool *pool = &to->pool;
  NM_EACH (const struct nm_port_like, ports, test->likes, test->like_count) {
    const nm_like *like = &ports->like;
    const double above = LATENCY_MARGINS * margin;
    if (ports->figure == NM_SENDING)
      write_floor(to, ports->model, like, margin);
    if (ports->figure == NM_LATENCY)
      write_limit(to, &(drafted){ports->model, like->test, "us", "", show_floor(pool, (1 + above) / like->median),
                                 nm_pool_format(pool, "%g%% above the median of %d", 100 * above, like->count)});
  }
}

int nm_draft_limits(FILE *out, const nm_fleet *pilot, const nm_fleet *network, double margin, nm_error *error) {
  sheet to = {.out = out};
  draft_for_nodes(&to, pilot, margin);
  const nm_network_test *test = nm_widest_network_test(network); // a retest of a few may have only slow ports
  if (test)
    draft_for_network(&to, test, margin);
  nm_pool_free(&to.pool);
  return to.count ? 0 : nm_fail(error, "the records have no figure to draft a limit from");
}
