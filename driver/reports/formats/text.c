// For a terminal or a job's log.
#include "driver/reports/formats/document.h"

#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { LINE_WIDTH = 118 };

static void repeat(FILE *out, char character, int count) {
  for (int i = 0; i < count; i++)
    putc_unlocked(character, out);
}

static void heading(FILE *out, int level, const char *text) {
  fprintf(out, "%s\n", text);
  repeat(out, level < 2 ? '=' : '-', MIN(nm_text_width(text), LINE_WIDTH));
  fputs("\n\n", out);
}

static void begin(FILE *out, const char *title) {
  fprintf(out, "%s\n\n", title);
}

// The first line starts with the mark, and the others with as many spaces.
static void write_wrapped(FILE *out, const char *mark, const char *text) {
  const size_t indent = strlen(mark);
  for (; *text; mark = "") {
    size_t length = strcspn(text, " ");
    for (size_t longer; text[length] && (longer = length + 1 + strcspn(text + length + 1, " ")) <= LINE_WIDTH - indent;)
      length = longer;
    fprintf(out, "%*s%.*s\n", (int)indent, mark, (int)length, text);
    text += length + (text[length] == ' ');
  }
}

static void paragraph(FILE *out, const char *text) {
  write_wrapped(out, "", text);
  fputc('\n', out);
}

static void list(FILE *out, const char *title, const char *const *items, int count) {
  fprintf(out, "%s\n", title);
  for (int i = 0; i < count; i++)
    write_wrapped(out, "  - ", items[i]);
  fputc('\n', out);
}

static void verdict(FILE *out, const nm_verdict *verdict) {
  fprintf(out, "%s: %s\n", verdict->word, verdict->summary);
  for (int i = 0; i < verdict->finding_count; i++)
    fprintf(out, "  %s\n", verdict->findings[i]);
}

// Spaces are held back until text follows them, so that no line ends in any.
static void write_cells(FILE *out, const nm_table *table, const int *widths, const char *const *cells) {
  int spaces = 0;
  for (int i = 0; i < table->column_count; i++) {
    const nm_column_kind kind = table->columns[i].kind;
    const int slack = widths[i] - nm_text_width(cells[i]), before = kind == NM_COLUMN_NUMBER ? slack : 0;
    spaces += (kind == NM_COLUMN_ANNEX ? 1 : 2) + before;
    if (*cells[i]) {
      repeat(out, ' ', spaces);
      fputs(cells[i], out);
      spaces = 0;
    }
    spaces += slack - before;
  }
  fputc('\n', out);
}

static void table(FILE *out, const nm_table *table) {
  int *widths = nm_allocate(table->column_count, sizeof *widths);
  const char **titles = nm_allocate(table->column_count, sizeof *titles);
  for (int i = 0; i < table->column_count; i++) {
    titles[i] = table->columns[i].title;
    widths[i] = nm_text_width(titles[i]);
    for (int j = 0; j < table->row_count; j++)
      widths[i] = MAX(widths[i], nm_text_width(table->rows[j].cell[i]));
  }
  fprintf(out, "%s\n", table->caption);
  write_cells(out, table, widths, titles);
  NM_EACH (const nm_table_row, row, table->rows, table->row_count) {
    if (row->section)
      fprintf(out, "-- %s\n", row->section);
    write_cells(out, table, widths, row->cell);
    if (row->remark)
      fprintf(out, "      %s\n", row->remark);
  }
  paragraph(out, table->note ? table->note : "");
  free(titles);
  free(widths);
}

const nm_document_format nm_text_format = {begin, heading, paragraph, list, verdict, table, table, ""};
