// The parts of a report, and one table of functions per format to write them. All text comes in plain and stays text.
#pragma once

#include "driver/reports/formats/table.h"
#include "driver/support/exit_codes.h"

#include <stdio.h>

enum { NM_MOST_FINDINGS = 10 };

typedef struct nm_verdict {
  nm_exit_code code;
  const char *word, *summary;
  const char *findings[NM_MOST_FINDINGS];
  int finding_count;
  long finding_total;
} nm_verdict;

// The last place counts the findings that do not fit.
void nm_verdict_add(nm_verdict *verdict, nm_pool *pool, const char *format, ...) __attribute__((format(printf, 3, 4)));

// A copy with at most so many lines of findings.
nm_verdict nm_verdict_abridged(const nm_verdict *verdict, nm_pool *pool, int most);

typedef struct nm_document_format {
  void (*begin)(FILE *out, const char *title);
  void (*heading)(FILE *out, int level, const char *text); // 1 is just below the title; at most 2
  void (*paragraph)(FILE *out, const char *text);
  void (*list)(FILE *out, const char *title, const char *const *items, int count);
  void (*verdict)(FILE *out, const nm_verdict *verdict);
  void (*table)(FILE *out, const nm_table *table);
  void (*fragment)(FILE *out, const nm_table *table); // for another document
  const char *ending;
} nm_document_format;

extern const nm_document_format nm_text_format, nm_markdown_format, nm_latex_format, nm_html_format;

typedef struct nm_document {
  FILE *out;
  const nm_document_format *format;
} nm_document;

// Writes the table without its empty columns, unless it has no rows, and frees it.
void nm_document_add_table(const nm_document *document, nm_table *table);

// The same, as a part of another document.
void nm_document_add_fragment(const nm_document *document, nm_table *table);

// Writes the text, escaped for HTML or XML, between two pieces of markup.
void nm_html_text(FILE *out, const char *before, const char *text, const char *after);

// Embeds an SVG file, as an image so that nothing in it can run. A run of figures flows side by side.
void nm_html_figure(FILE *out, const char *svg_path, const char *caption);

// A numbered place in the page, and a link to it.
void nm_html_anchor(FILE *out, int place);
void nm_html_link(FILE *out, int place, const char *text);
