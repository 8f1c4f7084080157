#include "driver/fleet/quantity.h"

#include "backends/backend.h"
#include "driver/fleet/sheet.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 64 };

static const char DIGITS[] = "0123456789";

// The decimal mark is the last point or comma, unless the same mark comes before it too.
static const char *find_decimal_mark(const char *text) {
  const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
  const char *last = !point || (comma && comma > point) ? comma : point;
  return last && strchr(text, *last) == last ? last : NULL;
}

// Copies the number as strtod reads it. False if its digits are not grouped in threes.
static bool normalise(const char *text, const char *decimal_mark, char *plain) {
  const size_t lead = strspn(text, DIGITS);
  plain = mempcpy(plain, text, lead);
  for (text += lead; text != decimal_mark && *text && tolower((unsigned char)*text) != 'e'; text += 3) {
    const int mark = strchr(".,'", *text) ? 1 : nm_space_length(text);
    if (!mark || lead == 0 || lead > 3 || strspn(text += mark, DIGITS) != 3)
      return false;
    plain = mempcpy(plain, text, 3);
  }
  stpcpy(plain, text);
  if (text == decimal_mark)
    *plain = '.';
  return true;
}

int nm_number_parse(const char *text, bool point_is_decimal, double *number, nm_error *error) {
  const char *digits = text + (*text == '+'), *mark = find_decimal_mark(digits);
  const size_t lead = strspn(digits, DIGITS);
  if (mark == digits + lead && lead >= 1 && lead <= 3 && *digits != '0' && strspn(mark + 1, DIGITS) == 3 && !mark[4] &&
      !(point_is_decimal && *mark == '.'))
    return nm_fail(error, "'%s' is ambiguous: write %.*s%s, or %s0 if the mark is decimal", text, (int)lead, digits,
                   mark + 1, digits);
  char plain[LONGEST], *end = NULL;
  if (strlen(digits) < LONGEST && normalise(digits, mark, plain))
    *number = strtod(plain, &end);
  return end && !*end && *number > 0 && isfinite(*number) ? 0 : nm_fail(error, "'%s' is not a positive number", text);
}

int nm_unit_parse(const char *text, nm_unit *kind, double *factor, nm_error *error) {
  static const struct {
    const char *name;
    double size;
  } prefixes[] = {{"", 1},     {"k", 1e3},     {"M", 1e6},     {"G", 1e9},    {"T", 1e12},
                  {"P", 1e15}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};
  static const struct {
    const char *name;
    nm_unit kind;
    bool is_bits;
  } bases[] = {{"B/s", NM_UNIT_BYTES, false},     {"B/sec", NM_UNIT_BYTES, false},
               {"FLOP/s", NM_UNIT_FLOPS, false},  {"FLOPS", NM_UNIT_FLOPS, false},
               {"FLOPS/s", NM_UNIT_FLOPS, false}, {"launch/s", NM_UNIT_LAUNCHES, false},
               {"load/s", NM_UNIT_LOADS, false},  {"bit/s", NM_UNIT_BYTES, true}};
  if (isupper((unsigned char)*text) && strstr(text, "b/s"))
    return nm_fail(error, "'%s' may mean bits: write B for bytes, or bit", text);
  for (int p = 0; p < NM_LENGTH(prefixes); p++)
    for (int b = 0; b < NM_LENGTH(bases); b++) {
      const size_t length = strlen(prefixes[p].name);
      if (strncasecmp(text, prefixes[p].name, length) == 0 && strcasecmp(text + length, bases[b].name) == 0) {
        *kind = bases[b].kind;
        *factor = prefixes[p].size / nm_unit_sizes[*kind] / (bases[b].is_bits ? 8 : 1);
        return 0;
      }
    }
  return nm_fail(error, "unknown unit '%s': use one such as MB/s, GB/s, TB/s, GFLOP/s or TFLOP/s", text);
}

int nm_time_unit_parse(const char *text, double *factor, nm_error *error) {
  static const struct {
    const char *name;
    double microseconds;
  } units[] = {{"ns", 1e-3}, {"us", 1}, {"usec", 1}, {"\u00b5s", 1}, {"\u03bcs", 1}, {"ms", 1e3}, {"s", 1e6}};
  for (int u = 0; u < NM_LENGTH(units); u++)
    if (strcasecmp(text, units[u].name) == 0) {
      *factor = units[u].microseconds;
      return 0;
    }
  return nm_fail(error, "a latency is measured in ns, us or ms, which '%s' does not convert to", text);
}

int nm_memory_size_parse(const char *what, const char *text, double *bytes, nm_error *error) {
  static const char prefixes[] = "MGT";
  char *unit;
  const double number = strtod(text, &unit);
  unit += strspn(unit, " ");
  if (!(number > 0 && number < 1e9) || fnmatch("[MGT]?(B|iB)", unit, FNM_EXTMATCH | FNM_CASEFOLD) != 0)
    return nm_fail(error, "bad %s '%s': give a size such as 512G or 1.5T", what, text);
  *bytes = ldexp(number, 20 + 10 * (int)(strchr(prefixes, toupper((unsigned char)*unit)) - prefixes));
  return 0;
}
