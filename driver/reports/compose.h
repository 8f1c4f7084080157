// Puts tables, plots and the verdict in the order that a reader needs.
#pragma once

#include "driver/reports/formats/document.h"
#include "driver/reports/plots/plots.h"
#include "driver/reports/tables/tables.h"

// Each has all that the ones before it have.
typedef enum {
  NM_DETAIL_ANSWERS,
  NM_DETAIL_FAMILIES,
  NM_DETAIL_BRIEF,  // with the ceilings: one page
  NM_DETAIL_DIGEST, // with each benchmark's fastest variant
  NM_DETAIL_FULL,   // with a table of each benchmark
} nm_detail;

typedef struct nm_contents {
  const nm_report *report;
  const nm_verdict *verdict;
  nm_detail detail;
  nm_plots *plots;      // drawn as SVG, for an HTML page; or NULL
  const char *no_plots; // why a page has none; or NULL
} nm_contents;

// For paper or a browser: the verdict, the answers and the digest first, the methods last.
void nm_compose_page(const nm_document *document, const nm_contents *contents);

// For a terminal, where the end is what stays on the screen: the answers, the detail, the digest, and last the verdict.
void nm_compose_screen(FILE *out, const nm_contents *contents, bool with_methods);

// The same without the methods, in as much detail as fits so many lines.
void nm_compose_glance(FILE *out, nm_contents contents, int most_lines);

// A table for each device, to stand in another document.
void nm_compose_fragments(const nm_document *document, const nm_contents *contents, nm_column_choice columns);
