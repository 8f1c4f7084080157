#include "driver/reports/numbers.h"

#include "driver/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static nm_estimate scaled(nm_estimate value, double factor) {
  return (nm_estimate){value.median * factor, value.low * factor, value.high * factor};
}

// Relative, and never under 0.1%: equal samples show the clock's step, not a perfect measurement.
static double doubt(nm_estimate value) {
  const double reach = fmax(value.high - value.median, value.median - value.low) / value.median;
  return isfinite(reach) ? fmax(reach, 0.001) : NAN;
}

// The power of ten of the last digit to show.
static int last_place(nm_estimate value) {
  const int second = (int)floor(log10(value.median)) - 1;
  const double reach = doubt(value) * value.median;
  return isnan(reach) ? second : (int)fmin(second, floor(log10(reach)));
}

static double rounded(nm_estimate value) {
  const double step = pow(10, last_place(value));
  return round(value.median / step) * step;
}

const char *nm_show_number(nm_pool *pool, nm_estimate value, const char *suffix) {
  if (isnan(value.median))
    return "";
  if (value.median < 1e-6 || value.median > 1e12)
    return nm_pool_format(pool, "%.2g%s", value.median, suffix);
  // Rounding may carry into a new leading digit, as 9.96 does to 10.
  const double shown = rounded(value);
  const int place = last_place(scaled(value, fmax(1, shown / value.median * (1 + 1e-12))));
  return nm_pool_format(pool, "%.*f%s", place < 0 ? -place : 0, shown, suffix);
}

const char *nm_show_time(nm_pool *pool, nm_estimate seconds) {
  static const char *const units[] = {" s", " ms", " µs", " ns"};
  int unit = 0;
  for (; unit < 3 && seconds.median > 0 && (seconds.median < 0.5 || rounded(seconds) < 1 - 1e-9); unit++)
    seconds = scaled(seconds, 1e3);
  return nm_show_number(pool, seconds, units[unit]);
}

const char *nm_show_share(nm_pool *pool, nm_estimate fraction) {
  if (fraction.median < 0.001)
    return "<0.1%";
  const nm_estimate percent = scaled(fraction, 100);
  if (percent.median < 1 || (percent.median < 100 && last_place(percent) < -1))
    return nm_pool_format(pool, "%.1f%%", percent.median);
  return nm_show_number(pool, percent, "%");
}

const char *nm_show_interval(nm_pool *pool, nm_estimate value) {
  const double percent = 100 * doubt(value);
  if (isnan(percent) || (value.low == 1 && value.high == 1))
    return "";
  if (percent > 50)
    return nm_pool_format(pool, "-%.0f/+%.0f%%", ceil(100 - 100 * value.low / value.median - 1e-6),
                          ceil(100 * value.high / value.median - 100 - 1e-6));
  if (percent <= 0.9)
    return nm_pool_format(pool, "±%.1f%%", ceil(percent * 10 - 1e-6) / 10);
  return nm_pool_format(pool, "±%.0f%%", ceil(percent - 1e-6));
}

const char *nm_show_bytes(nm_pool *pool, double bytes) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  int unit = 0;
  for (; unit < 4 && bytes >= 1024; unit++)
    bytes /= 1024;
  return nm_pool_format(pool, bytes < 999 ? "%.3g %s" : "%.0f %s", bytes, units[unit]);
}

const char *nm_show_change(nm_pool *pool, double ratio) {
  const double percent = 100 * (ratio - 1);
  if (!(percent < 1e5))
    return isnan(ratio) ? "" : ">+99999%";
  return nm_pool_format(pool, "%+.*f%%", fabs(percent) < 9.95, fabs(percent) < 0.05 ? 0 : percent);
}

const char *nm_show_distinct_ratio(nm_pool *pool, double ratio) {
  const double distance = fabs(ratio - 1);
  return nm_pool_format(pool, "%.*f×", distance < 0.0095 ? 3 : distance < 0.995 ? 2 : ratio < 9.95, ratio);
}

static const char *show_extent(nm_pool *pool, const char *digits) {
  const unsigned long long extent = strtoull(digits, NULL, 10);
  const bool is_large_power = extent >= 1 << 16 && !(extent & (extent - 1));
  return is_large_power ? nm_pool_format(pool, "2^%d", ilogb((double)extent)) : nm_pool_format(pool, "%llu", extent);
}

const char *nm_show_bare_size(nm_pool *pool, const char *size) {
  const char *text = "", *first = NULL;
  bool all_equal = true;
  for (const char *equals = strchr(size, '='); equals; equals = strchr(equals + 1, '=')) {
    const char *shown = show_extent(pool, equals + 1);
    first = first ? first : shown;
    all_equal &= nm_text_equal(shown, first);
    text = nm_text_join(pool, text, "×", shown);
  }
  return !first ? size : all_equal ? first : text;
}

const char *nm_show_named_size(nm_pool *pool, const char *size) {
  const char *text = "";
  for (const char *equals; (equals = strchr(size, '='));) {
    const size_t digits = strspn(equals + 1, "0123456789");
    text = nm_pool_format(pool, "%s%.*s%s", text, (int)(equals + 1 - size), size,
                          digits ? show_extent(pool, equals + 1) : "");
    size = equals + 1 + digits;
  }
  return nm_text_join(pool, text, "", size);
}

const char *nm_show_size(nm_pool *pool, const char *size) {
  const char *bare = nm_show_bare_size(pool, size);
  return strstr(bare, "×") ? nm_show_named_size(pool, size) : bare;
}

const char *nm_show_figure(nm_pool *pool, double rate) {
  const int decimals = rate > 0 ? (int)fmin(12, fmax(0, 3 - floor(log10(rate)))) : 0;
  return isnan(rate) ? "" : nm_pool_format(pool, "%.*f", decimals, rate);
}
