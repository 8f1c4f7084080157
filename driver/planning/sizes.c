#include "driver/planning/sizes.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t");
}

// These return what is wrong, or NULL, and move *text past what they read.
static const char *read_digits(const char **text, int64_t *value) {
  *text = skip_spaces(*text);
  if (**text == '-')
    return "it is negative";
  if (!isdigit((unsigned char)**text))
    return "a whole number is expected";
  char *end;
  errno = 0;
  *value = strtoll(*text, &end, 10);
  *text = skip_spaces(end);
  return errno ? "it overflows 64 bits" : NULL;
}

static const char *read_number(const char **text, int64_t *value) {
  const char *problem = read_digits(text, value);
  if (problem || **text != '^')
    return problem;
  const int64_t base = *value;
  int64_t exponent = 0, offset = 0;
  ++*text;
  if ((problem = read_digits(text, &exponent)))
    return problem;
  *value = 1;
  for (int64_t i = 0; i < exponent && i < 64; i++)
    if (__builtin_mul_overflow(*value, base, value))
      return "it overflows 64 bits";
  const char sign = **text;
  if (sign != '+' && sign != '-')
    return NULL;
  ++*text;
  if ((problem = read_digits(text, &offset)))
    return problem;
  if (__builtin_add_overflow(*value, sign == '+' ? offset : -offset, value))
    return "it overflows 64 bits";
  return *value < 0 ? "it is negative" : NULL;
}

static const char *read_named(const char **text, nm_size *size) {
  if (size->count == NM_MAX_EXTENTS)
    return "it names too many extents";
  char *name = size->name[size->count];
  const char *start = skip_spaces(*text), *end = start;
  while (isalnum((unsigned char)*end) || *end == '_')
    end++;
  *text = skip_spaces(end);
  if (end == start || **text != '=' || end - start >= (int)sizeof size->name[0])
    return "NAME=NUMBER is expected";
  memcpy(name, start, end - start);
  for (int i = 0; i < size->count; i++)
    if (strcmp(size->name[i], name) == 0)
      return "it names an extent twice";
  ++*text;
  return read_number(text, &size->value[size->count++]);
}

int nm_size_parse(const char *text, nm_size *size, nm_error *error) {
  const bool named = strchr(text, '=');
  *size = (nm_size){.text = text, .count = !named};
  const char *rest = text, *problem = named ? read_named(&rest, size) : read_number(&rest, size->value);
  while (!problem && named && *rest == ',') {
    rest++;
    problem = read_named(&rest, size);
  }
  if (problem)
    return nm_fail(error, "bad size '%s': %s", text, problem);
  return *rest ? nm_fail(error, "bad size '%s': write 4096, 2^24 or n=8192,tsteps=50", text) : 0;
}

// Letter case matters only where it tells two extents apart.
int nm_extent_find(const nm_benchmark *benchmark, const char *name) {
  int found = -1;
  for (int e = 0; e < NM_MAX_EXTENTS && benchmark->extents[e]; e++)
    if (strcmp(benchmark->extents[e], name) == 0 || (found < 0 && strcasecmp(benchmark->extents[e], name) == 0))
      found = e;
  return found;
}

int nm_size_apply(const nm_size *size, const nm_benchmark *benchmark, int64_t *extent) {
  int applied = 0;
  for (int e = 0; e < NM_MAX_EXTENTS && benchmark->extents[e]; e++)
    for (int i = 0; i < size->count; i++)
      if (!size->name[i][0] || nm_extent_find(benchmark, size->name[i]) == e) {
        extent[e] = size->value[i];
        applied++;
      }
  return applied;
}

void nm_size_format(const nm_benchmark *benchmark, const int64_t *extent, char text[NM_SIZE_TEXT]) {
  *text = '\0';
  for (int e = 0; e < NM_MAX_EXTENTS && benchmark->extents[e]; e++) {
    const size_t used = strlen(text);
    snprintf(text + used, NM_SIZE_TEXT - used, "%s%s=%" PRId64, e ? "," : "", benchmark->extents[e], extent[e]);
  }
}

int nm_integer_parse(const char *what, const char *text, int64_t least, int64_t most, int64_t *value, nm_error *error) {
  const char *rest = text;
  if (read_number(&rest, value) || *rest || *value < least || *value > most)
    return nm_fail(error, "bad %s '%s': a whole number from %" PRId64 " to %" PRId64 " is expected", what, text, least,
                   most);
  return 0;
}

int nm_duration_parse(const char *what, const char *text, double *seconds, nm_error *error) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  char *end;
  const double number = strtod(text, &end);
  for (int u = 0; u < NM_LENGTH(units); u++)
    if (end != text && strcasecmp(skip_spaces(end), units[u].name) == 0 && number > 0 && number < 1e9) {
      *seconds = number * units[u].seconds;
      return 0;
    }
  return nm_fail(error, "bad %s '%s': a positive number below 10^9 is expected, as in 90s, 10m or 1h", what, text);
}

int nm_percentage_parse(const char *what, const char *text, double *fraction, nm_error *error) {
  char *end;
  *fraction = strtod(text, &end) / 100;
  if (strcmp(skip_spaces(end), "%") != 0 || !(*fraction > 0 && *fraction < 1))
    return nm_fail(error, "%s must be a percentage between 0%% and 100%%, such as 5%%, not '%s'", what, text);
  return 0;
}
