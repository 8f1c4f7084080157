#include "driver/reports/compose.h"

#include "driver/reports/answers.h"
#include "driver/reports/machines.h"
#include "driver/reports/network/section.h"
#include "driver/reports/provenance.h"
#include "driver/support/text.h"

#include <stdlib.h>

static void add_table(const nm_document *document, nm_table table) {
  nm_document_add_table(document, &table);
}

static void add_figures(const nm_document *document, nm_plots *plots, const nm_machine *machine, const char *family) {
  for (int i = 0; plots && i < plots->count; i++) {
    const nm_plot *plot = &plots->plot[i];
    const bool same_family = family && plot->family ? nm_text_equal(family, plot->family) : family == plot->family;
    if (plot->machine == machine && same_family)
      nm_html_figure(document->out, nm_plot_path(plots, plot, "svg"), plot->caption);
  }
}

// A node's other devices of the same kind would repeat them.
static void add_answers(const nm_document *document, const nm_machine *machine) {
  NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count) {
    if (!nm_platform_is_first_of_kind(machine, platform))
      continue;
    nm_pool pool = {0};
    const nm_answers answers = nm_find_answers(&pool, machine, platform);
    if (answers.count)
      document->format->list(document->out, nm_platform_title(&pool, platform), answers.sentence, answers.count);
    nm_pool_free(&pool);
  }
}

static void add_family_means(const nm_document *document, const nm_contents *contents, const nm_machine *machine) {
  if (contents->detail >= NM_DETAIL_FAMILIES)
    add_table(document, nm_family_table(contents->report, machine, contents->detail < NM_DETAIL_DIGEST));
}

static void add_fastest(const nm_document *document, const nm_contents *contents, const nm_machine *machine) {
  if (contents->detail >= NM_DETAIL_DIGEST)
    add_table(document, nm_latency_table(machine));
  for (int i = 0; i < machine->platform_count && contents->detail >= NM_DETAIL_DIGEST; i++)
    add_table(document, nm_fastest_table(machine, &machine->platforms[i]));
}

// Numbers each family of each machine, for the links of an HTML page.
static int place_of(const nm_report *report, const nm_machine *machine, int first_topic) {
  return (int)(machine - report->machines) + first_topic * report->machine_count;
}

static void add_links(const nm_document *document, const nm_contents *contents, const nm_machine *machine) {
  if (document->format != &nm_html_format || contents->detail < NM_DETAIL_FULL)
    return;
  fputs("<nav>\n", document->out);
  for (int first = 0; first < machine->topic_count; first += nm_family_length(machine, first))
    nm_html_link(document->out, place_of(contents->report, machine, first), machine->topics[first].family);
  fputs("</nav>\n", document->out);
}

static void add_families(const nm_document *document, const nm_contents *contents, const nm_machine *machine) {
  for (int first = 0, length; contents->detail == NM_DETAIL_FULL && first < machine->topic_count; first += length) {
    length = nm_family_length(machine, first);
    if (document->format == &nm_html_format)
      nm_html_anchor(document->out, place_of(contents->report, machine, first));
    document->format->heading(document->out, 2, machine->topics[first].family);
    add_figures(document, contents->plots, machine, machine->topics[first].family);
    for (int i = first; i < first + length; i++)
      add_table(document, nm_benchmark_table(machine, &machine->topics[i]));
  }
}

static void add_machine_heading(const nm_document *document, const nm_machine *machine) {
  nm_pool pool = {0};
  const char *devices = nm_machine_devices(&pool, machine);
  const char *runs = machine->record_count > 1 ? nm_pool_format(&pool, "%d records", machine->record_count) : "";
  document->format->heading(
      document->out, 1,
      nm_text_join(&pool, nm_machine_title(&pool, machine), ": ", nm_text_join(&pool, devices, ", ", runs)));
  nm_pool_free(&pool);
}

static void add_method(FILE *out, const nm_machine *machine, const void *format) {
  nm_pool pool = {0};
  ((const nm_document_format *)format)->paragraph(out, nm_describe_machine(&pool, machine));
  nm_pool_free(&pool);
}

static void add_methods(const nm_document *document, const nm_contents *contents) {
  const bool is_brief = contents->detail < NM_DETAIL_DIGEST;
  if (!contents->report->machine_count)
    return;
  if (!is_brief)
    document->format->heading(document->out, 1, "Methods");
  nm_write_machines(document->out, contents->report, add_method, document->format);
  document->format->paragraph(document->out, is_brief
                                                 ? "Figures are medians of validated runs, and ± is their 95% interval."
                                                 : nm_method_description);
}

static void add_side_by_side(const nm_document *document, const nm_contents *contents) {
  if (contents->report->machine_count > 1)
    document->format->heading(document->out, 1, "All machines");
  if (nm_report_contenders(contents->report, (nm_contender[NM_MOST_PLATFORMS]){0}) > NM_MOST_PLATFORMS)
    document->format->paragraph(document->out,
                                "There are too many devices to set side by side; the CSV report has them all.");
  add_table(document, nm_portability_table(contents->report));
}

typedef struct page {
  const nm_document_format *format;
  const nm_contents *contents;
} page;

_Static_assert((int)NM_MOST_PLOTTED_MACHINES <= NM_MACHINES_PER_TURN, "only one thread may add figures");

static void add_to_page(FILE *out, const nm_machine *machine, const void *context) {
  const nm_document *document = &(nm_document){out, ((const page *)context)->format};
  const nm_contents *contents = ((const page *)context)->contents;
  const bool is_alone = contents->report->machine_count == 1;
  add_machine_heading(document, machine);
  add_answers(document, machine);
  add_links(document, contents, machine);
  add_family_means(document, contents, machine);
  add_table(document, nm_ceiling_table(machine));
  if (is_alone)
    add_figures(document, contents->plots, NULL, NULL);
  add_figures(document, contents->plots, machine, NULL);
  add_fastest(document, contents, machine);
  if (is_alone && contents->detail >= NM_DETAIL_DIGEST)
    add_side_by_side(document, contents);
  add_families(document, contents, machine);
}

void nm_compose_page(const nm_document *document, const nm_contents *contents) {
  const nm_report *report = contents->report;
  const bool is_one_machine = report->machine_count == 1;
  nm_pool pool = {0};
  document->format->begin(document->out, !report->machine_count ? "nestmark on a network"
                                         : is_one_machine
                                             ? nm_pool_format(&pool, "nestmark on %s", report->machines->label)
                                             : nm_pool_format(&pool, "nestmark on %d machines", report->machine_count));
  document->format->verdict(document->out, contents->verdict);
  if (contents->no_plots)
    document->format->paragraph(
        document->out, nm_text_printable(&pool, nm_pool_format(&pool, "There are no plots: %s.", contents->no_plots)));
  if (report->machine_count > 1) {
    add_side_by_side(document, contents);
    add_figures(document, contents->plots, NULL, NULL);
  }
  nm_write_machines(document->out, report, add_to_page, &(page){document->format, contents});
  nm_compose_network(document, report, contents->plots, contents->detail < NM_DETAIL_FULL);
  add_methods(document, contents);
  fputs(document->format->ending, document->out);
  nm_pool_free(&pool);
}

static void add_to_screen(FILE *out, const nm_machine *machine, const void *context) {
  const nm_document *document = &(nm_document){out, &nm_text_format};
  const nm_contents *contents = context;
  add_machine_heading(document, machine);
  add_answers(document, machine);
  add_families(document, contents, machine);
  if (contents->detail == NM_DETAIL_FULL)
    document->format->heading(out, 2, "At a glance");
  if (contents->detail >= NM_DETAIL_BRIEF)
    add_table(document, nm_ceiling_table(machine));
  add_fastest(document, contents, machine);
  add_family_means(document, contents, machine);
}

void nm_compose_screen(FILE *out, const nm_contents *contents, bool with_methods) {
  const nm_document *document = &(nm_document){out, &nm_text_format};
  const nm_report *report = contents->report;
  nm_write_machines(out, report, add_to_screen, contents);
  if (report->machine_count > 1)
    add_side_by_side(document, contents);
  nm_compose_network(document, report, NULL, contents->detail < NM_DETAIL_FULL);
  if (with_methods)
    add_methods(document, contents);
  document->format->verdict(out, contents->verdict);
}

static int count_screen_lines(const nm_contents *contents) {
  char *text = NULL;
  size_t length = 0;
  FILE *trial = nm_allocated(open_memstream(&text, &length));
  nm_compose_screen(trial, contents, false);
  fclose(trial);
  int lines = 0;
  for (size_t i = 0; i < length; i++)
    lines += text[i] == '\n';
  free(text);
  return lines;
}

void nm_compose_glance(FILE *out, nm_contents contents, int most_lines) {
  while (contents.detail > NM_DETAIL_ANSWERS && count_screen_lines(&contents) > most_lines)
    contents.detail--;
  nm_compose_screen(out, &contents, false);
}

void nm_compose_fragments(const nm_document *document, const nm_contents *contents, nm_column_choice columns) {
  const nm_report *report = contents->report;
  NM_EACH (const nm_machine, machine, report->machines, report->machine_count)
    NM_EACH (const nm_platform, platform, machine->platforms, machine->platform_count) {
      nm_table table = nm_excerpt_table(report, machine, platform, columns, contents->detail < NM_DETAIL_FULL);
      nm_document_add_fragment(document, &table);
    }
}
