// One page that needs no other file, no network and no script.
#include "driver/reports/formats/document.h"

#include "driver/reports/embedded.h"

#include <string.h>

void nm_html_text(FILE *out, const char *before, const char *text, const char *after) {
  fputs(before, out);
  while (*text) {
    const size_t plain = strcspn(text, "<>&\"'");
    fwrite(text, 1, plain, out);
    text += plain;
    if (*text)
      fprintf(out, "&#%d;", *text++);
  }
  fputs(after, out);
}

static void begin(FILE *out, const char *title) {
  fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
        out);
  nm_html_text(out, "<title>", title, "</title>\n");
  fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n", nm_embedded_page_css);
  nm_html_text(out, "<h1>", title, "</h1>\n");
}

static void heading(FILE *out, int level, const char *text) {
  nm_html_text(out, level == 1 ? "<h2>" : "<h3>", text, level == 1 ? "</h2>\n" : "</h3>\n");
}

static void paragraph(FILE *out, const char *text) {
  nm_html_text(out, "<p>", text, "</p>\n");
}

static void list(FILE *out, const char *title, const char *const *items, int count) {
  nm_html_text(out, "<p><strong>", title, "</strong></p>\n<ul>\n");
  for (int i = 0; i < count; i++)
    nm_html_text(out, "<li>", items[i], "</li>\n");
  fputs("</ul>\n", out);
}

static void verdict(FILE *out, const nm_verdict *verdict) {
  static const char *const classes[] = {"passed", "failed", "incomplete", "incomplete"};
  fprintf(out, "<div class=\"verdict %s\">\n", classes[verdict->code]);
  nm_html_text(out, "<p><strong>", verdict->word, "</strong> ");
  nm_html_text(out, "", verdict->summary, "</p>\n");
  for (int i = 0; i < verdict->finding_count; i++)
    nm_html_text(out, "<p class=\"finding\">", verdict->findings[i], "</p>\n");
  fputs("</div>\n", out);
}

static const char *const column_classes[] = {"", " class=\"n\"", " class=\"i\""};

static void write_across(FILE *out, const nm_table *table, const char *class, const char *text) {
  fprintf(out, "<tr class=\"%s\"><td colspan=\"%d\">", class, table->column_count);
  nm_html_text(out, "", text, "</td></tr>\n");
}

static void write_row(FILE *out, const nm_table *table, const nm_table_row *row) {
  static const char *const openings[] = {"<tr>", "<tr class=\"best\">", "<tr class=\"failed\">"};
  if (row->section)
    write_across(out, table, "section", row->section);
  fputs(openings[row->style], out);
  for (int i = 0; i < table->column_count; i++) {
    fputs("<td", out);
    fputs(column_classes[table->columns[i].kind], out);
    nm_html_text(out, ">", row->cell[i], "</td>");
  }
  fputs("</tr>\n", out);
  if (row->remark)
    write_across(out, table, "remark", row->remark);
}

static void table(FILE *out, const nm_table *table) {
  nm_html_text(out, "<div class=\"table\"><table>\n<caption>", table->caption, "</caption>\n<thead><tr>");
  for (int i = 0; i < table->column_count; i++) {
    fprintf(out, "<th%s>", column_classes[table->columns[i].kind]);
    nm_html_text(out, "", table->columns[i].title, "</th>");
  }
  fputs("</tr></thead>\n<tbody>\n", out);
  for (int i = 0; i < table->row_count; i++)
    write_row(out, table, &table->rows[i]);
  fputs("</tbody></table>\n", out);
  if (table->note)
    nm_html_text(out, "<p class=\"note\">", table->note, "</p>\n");
  fputs("</div>\n", out);
}

void nm_html_figure(FILE *out, const char *svg_path, const char *caption) {
  FILE *svg = fopen(svg_path, "r");
  nm_html_text(out, "<figure><img alt=\"", caption, "\" src=\"data:image/svg+xml,");
  for (int byte; svg && (byte = getc(svg)) != EOF;)
    if (byte < ' ' || byte > '~' || strchr("\"#%&<>", byte))
      fprintf(out, "%%%02X", byte);
    else
      fputc(byte, out);
  nm_html_text(out, "\">\n<figcaption>", caption, "</figcaption></figure>\n");
  if (svg)
    fclose(svg);
}

void nm_html_anchor(FILE *out, int place) {
  fprintf(out, "<div id=\"place-%d\"></div>\n", place);
}

void nm_html_link(FILE *out, int place, const char *text) {
  fprintf(out, "<a class=\"jump\" href=\"#place-%d\">", place);
  nm_html_text(out, "", text, "</a>\n");
}

const nm_document_format nm_html_format = {begin,   heading, paragraph, list,
                                           verdict, table,   table,     "</body>\n</html>\n"};
