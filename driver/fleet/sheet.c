#include "driver/fleet/sheet.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 4 << 20 };

int nm_sheet_open(nm_pool *pool, const char *path, nm_sheet *sheet, nm_checksum *sha256, nm_error *error) {
  FILE *file = fopen(path, "r");
  if (!file)
    return nm_fail(error, "cannot read it: %s", strerror(errno));
  char *text = nm_pool_allocate(pool, MOST_BYTES + 2, 1);
  const size_t length = fread(text, 1, MOST_BYTES + 1, file);
  const int cause = ferror(file) ? errno : 0;
  fclose(file);
  if (cause)
    return nm_fail(error, "cannot read it: %s", strerror(cause));
  if (length > MOST_BYTES)
    return nm_fail(error, "it is larger than %d MiB", MOST_BYTES >> 20);
  if (strlen(text) < length)
    return nm_fail(error, "it is a workbook or UTF-16 text: save it as CSV in UTF-8");
  nm_sha256 hash = nm_sha256_start();
  nm_sha256_add(&hash, text, length);
  *sha256 = nm_sha256_finish(hash);
  *sheet = (nm_sheet){text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), 1};
  return 0;
}

int nm_space_length(const char *text) {
  if (strncmp(text, "\u00a0", 2) == 0)
    return 2;
  return strncmp(text, "\u202f", 3) == 0 ? 3 : *text == ' ' || *text == '\t';
}

static int line_break_length(const char *text) {
  return strncmp(text, "\r\n", 2) == 0 ? 2 : *text == '\r' || *text == '\n';
}

static const char *trimmed(char *text) {
  while (nm_space_length(text))
    text += nm_space_length(text);
  char *end = text;
  for (char *c = text; *c;)
    if (nm_space_length(c))
      c += nm_space_length(c);
    else
      end = ++c;
  *end = '\0';
  return text;
}

// Where the quoted part that starts here ends; NULL if it never does.
static const char *past_quotes(const char *text, int *line) {
  for (text++; *text; text++) {
    *line += line_break_length(text) == 1;
    if (*text == '"' && *++text != '"')
      return text;
  }
  return NULL;
}

static const char *read_cell(nm_pool *pool, nm_sheet *sheet, char separator) {
  const char *start = sheet->next + strspn(sheet->next, " ");
  const char *plain = *start == '"' ? past_quotes(start, &sheet->line) : start;
  if (!plain)
    return NULL;
  sheet->next = plain + strcspn(plain, (char[]){separator, '\r', '\n', '\0'});
  if (start == sheet->next)
    return "";
  char *cell = nm_pool_allocate(pool, sheet->next - start + 1, 1), *end = cell;
  for (const char *c = start + 1; c < plain - 1; c += 1 + (*c == '"'))
    *end++ = *c;
  memcpy(end, plain, sheet->next - plain);
  return trimmed(cell);
}

int nm_sheet_read(nm_pool *pool, nm_sheet *sheet, char separator, nm_sheet_row *row, nm_error *error) {
  row->line = sheet->line;
  row->count = 0;
  for (int place = 0; place == 0 || *sheet->next == separator; place++) {
    sheet->next += place > 0;
    const char *cell = read_cell(pool, sheet, separator);
    if (!cell)
      return nm_fail(error, "a quotation mark is never closed");
    if (place < NM_MOST_CELLS)
      row->cell[place] = cell;
    else if (*cell)
      return nm_fail(error, "there are more than %d columns", NM_MOST_CELLS);
    row->count = *cell ? place + 1 : row->count;
  }
  sheet->next += line_break_length(sheet->next);
  sheet->line++;
  return 0;
}
