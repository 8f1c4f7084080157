// Rate against size, with the caches marked.
#include "driver/reports/plots/sketch.h"

#include "driver/reports/embedded.h"
#include "driver/reports/numbers.h"
#include "driver/support/text.h"

enum { FEWEST_SIZES = 5, MOST_CACHES = 8, LEFT = 40, RIGHT = 14 };

typedef struct sweep {
  nm_groups variants; // each by rising size
  nm_groups sizes;
  nm_range bytes, rates;
  double largest_cached, smallest_uncached;
} sweep;

static sweep collect(const nm_topic *topic, const nm_platform *platform) {
  sweep found = {.smallest_uncached = INFINITY};
  NM_EACH (const nm_lineup, at, topic->cases, topic->count)
    for (int i = 0; i < at->count; i++) {
      const nm_result *result = at->results[i];
      const double bytes = result->row->footprint_bytes;
      if (result->platform != platform || !nm_row_is_default(result->row) || !nm_estimate_known(result->rate) ||
          bytes < 1)
        continue;
      nm_groups_add(&found.variants, result, "%s", result->row->variant);
      nm_groups_add(&found.sizes, result, "%.0f", bytes);
      nm_range_include(&found.bytes, bytes);
      if (result->flags & NM_FLAG_CACHED)
        found.largest_cached = fmax(found.largest_cached, bytes);
      else
        found.smallest_uncached = fmin(found.smallest_uncached, bytes);
    }
  return found;
}

static void add_point(nm_sketch *sketch, sweep *found, const nm_result *result, nm_estimate rate) {
  fprintf(sketch->data, "%.0f\t%g\t%g\t%g\n", result->row->footprint_bytes, rate.median, fmin(rate.low, rate.median),
          fmax(rate.high, rate.median));
  nm_run_range_include(&sketch->runs, result);
  nm_range_include(&found->rates, rate.median / 1.05);
  nm_range_include(&found->rates, rate.median * 1.05);
}

static void add_variants(nm_sketch *sketch, sweep *found) {
  for (int i = 0; i < found->variants.count && i < NM_MOST_LEGEND_ENTRIES - 2; i++) {
    const nm_group *line = &found->variants.group[i];
    const char *variant = ((const nm_result *)line->item[0])->row->variant;
    nm_sketch_legend(sketch, i % NM_STYLE_COLOURS + 1, variant);
    nm_sketch_block(sketch,
                    nm_pool_format(&sketch->pool, "%s: bytes, rate, low and high end of its interval", variant));
    for (int j = 0; j < line->count; j++)
      add_point(sketch, found, line->item[j], ((const nm_result *)line->item[j])->rate);
  }
}

// The rate at which the benchmark would have the whole of the ceiling that binds it.
static void add_ceiling(nm_sketch *sketch, sweep *found) {
  const int variants = sketch->legend_count;
  for (int i = 0; i < found->sizes.count; i++) {
    const nm_result *result = found->sizes.group[i].item[0];
    if (!result->ceiling)
      continue;
    if (sketch->legend_count == variants)
      nm_sketch_block(sketch, "the ceiling");
    nm_sketch_legend(sketch, NM_STYLE_BLACK, "ceiling");
    add_point(sketch, found, result, nm_estimate_exact(result->rate.median / result->of_ceiling.median));
  }
}

// Pushes neighbouring labels, given by their centres, apart until they no longer touch.
static void spread(double *places, const char *const *names, int count) {
  for (int round = 0; round < 32; round++)
    for (int i = 1; i < count; i++) {
      const double needed = (nm_sketch_text_width(names[i - 1]) + nm_sketch_text_width(names[i])) / 2 + 5;
      const double push = fmax(0, needed - (places[i] - places[i - 1])) / 2;
      places[i - 1] -= push;
      places[i] += push;
    }
}

// All instances in use count together.
static void mark_caches(nm_sketch *sketch, const nm_platform *platform, nm_range axis) {
  const char *names[MOST_CACHES];
  double sizes[MOST_CACHES], places[MOST_CACHES];
  int count = 0;
  nm_cache_level cache;
  for (int i = 0; count < MOST_CACHES && nm_platform_cache(platform, i, &cache); i++) {
    const double total = cache.bytes * cache.count;
    if (!(total >= axis.low && total <= axis.high))
      continue;
    sizes[count] = total;
    places[count] = LEFT + nm_range_place(axis, NM_PLOT_WIDTH - LEFT - RIGHT, total);
    names[count++] = nm_pool_format(&sketch->pool, "L%.2s %s", cache.level, nm_show_bytes(&sketch->pool, total));
  }
  spread(places, names, count);
  nm_sketch_array(sketch, "cache_bytes", NULL, sizes, count);
  nm_sketch_array(sketch, "cache_name", names, NULL, count);
  nm_sketch_array(sketch, "cache_name_place", NULL, places, count);
}

// A linear axis shows the gaps between variants best, unless the caches are so fast that it would flatten memory's
// rates.
static nm_range rate_axis(const sweep *found) {
  const nm_group *largest = &found->sizes.group[found->sizes.count - 1];
  double best = 0;
  for (int i = 0; i < largest->count; i++)
    best = fmax(best, ((const nm_result *)largest->item[i])->rate.median);
  if (best > found->rates.high / 5)
    return (nm_range){0, found->rates.high};
  return nm_range_rounded((nm_range){fmax(found->rates.low, best / 100), found->rates.high});
}

static void draw(nm_sketch *sketch, sweep *found, const nm_platform *platform, const nm_record_row *row) {
  add_variants(sketch, found);
  add_ceiling(sketch, found);
  nm_sketch_number(sketch, "lines", sketch->legend_count);
  const double between = sqrt(found->largest_cached * fmin(found->smallest_uncached, 2.25 * found->largest_cached));
  nm_sketch_number(sketch, "cached_up_to", between);
  if (between > 0)
    nm_sketch_legend(sketch, NM_STYLE_SHADE, "cached sizes");
  const nm_range axis = {found->bytes.low / 1.5, found->bytes.high * 1.5};
  mark_caches(sketch, platform, axis);
  nm_sketch_range(sketch, "x_", axis);
  nm_sketch_range(sketch, "", rate_axis(found));
  nm_sketch_string(sketch, "y_title", nm_unit_names[row->unit]);
  const char *title = nm_pool_format(&sketch->pool, "%s: rate against size", row->benchmark);
  nm_sketch_end(sketch, &(nm_frame){LEFT, RIGHT, NM_PLOT_HEADER + 10, 125, title, "Size of the arrays", platform},
                nm_embedded_sweep_gp);
}

void nm_plot_sweep(nm_plots *plots, const nm_machine *machine, const nm_platform *platform, const nm_topic *topic) {
  sweep found = collect(topic, platform);
  if (found.sizes.count >= FEWEST_SIZES) {
    nm_sketch sketch;
    nm_sketch_begin(&sketch, plots,
                    (nm_plot){nm_plot_name(plots, "sweep", topic->benchmark, platform),
                              "Dotted lines mark the caches in use. A rate at a shaded size is not memory bandwidth.",
                              machine, topic->family});
    draw(&sketch, &found, platform, topic->cases[0].results[0]->row);
  }
  nm_groups_free(&found.variants);
  nm_groups_free(&found.sizes);
}
