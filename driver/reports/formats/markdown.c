// GitHub's Markdown.
#include "driver/reports/formats/document.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

static void write_text(FILE *out, const char *before, const char *text, const char *after) {
  fputs(before, out);
  // At the start of a line, "-", "+" and "1." would begin a list.
  const char *marker = text + strspn(text, " 0123456789");
  for (; *text; text++) {
    const bool starts_list = text == marker && strchr("-+.)", *text) && (text[1] == ' ' || text[1] == '-');
    if (starts_list || (ispunct((unsigned char)*text) && strchr("\\`*_[]<>|#&~$", *text)))
      fputc('\\', out);
    putc_unlocked(*text, out);
  }
  fputs(after, out);
}

static void begin(FILE *out, const char *title) {
  write_text(out, "# ", title, "\n\n");
}

static void heading(FILE *out, int level, const char *text) {
  write_text(out, level == 1 ? "## " : "### ", text, "\n\n");
}

static void paragraph(FILE *out, const char *text) {
  write_text(out, "", text, "\n\n");
}

static void list(FILE *out, const char *title, const char *const *items, int count) {
  write_text(out, "**", title, "**\n\n");
  for (int i = 0; i < count; i++)
    write_text(out, "- ", items[i], i + 1 < count ? "\n" : "\n\n");
}

static void verdict(FILE *out, const nm_verdict *verdict) {
  write_text(out, "**", verdict->word, "**: ");
  paragraph(out, verdict->summary);
  for (int i = 0; i < verdict->finding_count; i++)
    write_text(out, "- ", verdict->findings[i], i + 1 < verdict->finding_count ? "\n" : "\n\n");
}

// An annex shares its number's cell.
static void write_header(FILE *out, const nm_table *table) {
  for (int i = 0; i < table->column_count; i++)
    if (table->columns[i].kind != NM_COLUMN_ANNEX)
      write_text(out, "| ", table->columns[i].title, " ");
  fputs("|\n", out);
  for (int i = 0; i < table->column_count; i++)
    if (table->columns[i].kind != NM_COLUMN_ANNEX)
      fputs(table->columns[i].kind == NM_COLUMN_NUMBER ? "|--:" : "|---", out);
  fputs("|\n", out);
}

static void write_row(FILE *out, const nm_table *table, const nm_table_row *row) {
  for (int i = 0; i < table->column_count; i++) {
    const bool is_bold = i == 0 && row->style != NM_ROW_PLAIN && *row->cell[i];
    if (table->columns[i].kind != NM_COLUMN_ANNEX)
      fputs("| ", out);
    if (*row->cell[i])
      write_text(out, is_bold ? "**" : "", row->cell[i], is_bold ? "** " : " ");
  }
  if (row->remark)
    write_text(out, "(", row->remark, ") ");
  fputs("|\n", out);
}

// No cell can span columns, so each section is a table of its own.
static void table(FILE *out, const nm_table *table) {
  write_text(out, "**", table->caption, "**\n");
  NM_EACH (const nm_table_row, row, table->rows, table->row_count) {
    if (row->section)
      write_text(out, "\n", row->section, "\n");
    if (row->section || row == table->rows) {
      fputc('\n', out);
      write_header(out, table);
    }
    write_row(out, table, row);
  }
  fputc('\n', out);
  if (table->note && *table->note)
    paragraph(out, table->note);
}

const nm_document_format nm_markdown_format = {begin, heading, paragraph, list, verdict, table, table, ""};
