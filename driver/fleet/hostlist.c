#include "driver/fleet/hostlist.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_HOST = 255, MOST_DIGITS = 9 };

static const char DIGITS[] = "0123456789", SEPARATORS[] = ", \t\r\n";

static bool read_number(const char **text, long *number, int *width) {
  *width = (int)strspn(*text, DIGITS);
  *number = strtol(*text, NULL, 10);
  *text += *width;
  return *width > 0 && *width <= MOST_DIGITS;
}

// `name` holds `length` characters so far, and `rest` goes on to `end`.
static int expand(char *name, int length, const char *rest, const char *end, nm_pool *hosts, nm_error *error) {
  for (; rest < end && *rest != '[' && length < LONGEST_HOST; rest++) {
    if (!isalnum((unsigned char)*rest) && !strchr("-._", *rest))
      return nm_fail(error, "a host name has only letters, digits and -._");
    name[length++] = *rest;
  }
  if (length >= LONGEST_HOST)
    return nm_fail(error, "a name is longer than %d characters", LONGEST_HOST - 1);
  if (rest == end) {
    nm_pool_format(hosts, "%.*s", length, name);
    return hosts->count > NM_MOST_HOSTS ? nm_fail(error, "it names more than %d hosts", NM_MOST_HOSTS) : 0;
  }
  const char *close = memchr(rest, ']', end - rest);
  if (!close)
    return nm_fail(error, "a '[' is not closed");
  while (rest++ < close) {
    long first, last;
    int width, last_width;
    bool read = read_number(&rest, &first, &width);
    last = first;
    if (read && *rest == '-') {
      rest++;
      read = read_number(&rest, &last, &last_width);
    }
    if (!read || last < first || (*rest != ',' && rest != close))
      return nm_fail(error, "brackets hold numbers of up to %d digits and rising ranges, such as [001-016,020]",
                     MOST_DIGITS);
    for (long number = first; number <= last; number++)
      if (expand(name, length + sprintf(name + length, "%0*ld", width, number), close + 1, end, hosts, error) != 0)
        return -1;
  }
  return 0;
}

int nm_hostlist_expand(const char *list, nm_pool *hosts, nm_error *error) {
  const size_t before = hosts->count;
  for (const char *item = list, *end; *(item += strspn(item, SEPARATORS)); item = end) {
    bool in_brackets = false;
    for (end = item; *end && (in_brackets || !strchr(SEPARATORS, *end)); end++)
      in_brackets = *end == '[' || (in_brackets && *end != ']');
    char name[LONGEST_HOST + 2 * MOST_DIGITS];
    if (expand(name, 0, item, end, hosts, error) != 0)
      return nm_fail(error, "bad host list '%.*s': %s", (int)(end - item), item, error->text);
  }
  return hosts->count > before ? 0 : nm_fail(error, "the host list is empty");
}

int nm_host_order(const char *left, const char *right) {
  return strverscmp(left, right);
}

typedef struct numbered {
  int stem, width; // the lengths of what comes before the closing number, and of that number
  long number;
} numbered;

static numbered split(const char *host) {
  int stem = (int)strlen(host), width = 0;
  for (; stem > 0 && width < MOST_DIGITS && isdigit((unsigned char)host[stem - 1]); stem--)
    width++;
  return (numbered){stem, width, strtol(host + stem, NULL, 10)};
}

static bool shares_stem(const char *left, const char *right) {
  const numbered a = split(left), b = split(right);
  return a.width && b.width && a.stem == b.stem && strncmp(left, right, a.stem) == 0;
}

static void write_ranges(FILE *out, const char *const *hosts, int count) {
  for (int first = 0, last = 0; first < count; first = ++last) {
    const numbered start = split(hosts[first]);
    for (char next[32]; last + 1 < count; last++) {
      snprintf(next, sizeof next, "%0*ld", start.width, start.number + last + 1 - first);
      if (strcmp(next, hosts[last + 1] + start.stem) != 0)
        break;
    }
    fprintf(out, "%s%s", first ? "," : "", hosts[first] + start.stem);
    if (last > first)
      fprintf(out, "-%s", hosts[last] + start.stem);
  }
}

const char *nm_hostlist_compress(nm_pool *pool, const char *const *hosts, int count) {
  size_t room = 1;
  for (int h = 0; h < count; h++)
    room += strlen(hosts[h]) + sizeof "[],";
  char *text = nm_pool_allocate(pool, room, 1);
  FILE *out = fmemopen(text, room, "w");
  for (int first = 0, end = 1; first < count && out; first = end++) {
    while (end < count && shares_stem(hosts[first], hosts[end]))
      end++;
    fputs(first ? "," : "", out);
    if (end == first + 1) {
      fputs(hosts[first], out);
      continue;
    }
    fprintf(out, "%.*s[", split(hosts[first]).stem, hosts[first]);
    write_ranges(out, hosts + first, end - first);
    fputc(']', out);
  }
  if (out)
    fclose(out);
  return text;
}

static int in_host_order(const void *left, const void *right) {
  return nm_host_order(*(const char *const *)left, *(const char *const *)right);
}

const char *nm_hostlist_of_any(nm_pool *pool, const char **hosts, int count) {
  qsort(hosts, count, sizeof *hosts, in_host_order);
  return nm_hostlist_compress(pool, hosts, count);
}
