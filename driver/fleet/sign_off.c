#include "driver/fleet/network/network.h"
#include "driver/fleet/outputs.h"
#include "driver/reports/network/tables.h"
#include "driver/support/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HISTOGRAMS = 100 };

static const char *show_finding(nm_pool *pool, const nm_finding *finding) {
  return nm_pool_format(pool, "%s: %s", nm_finding_label(finding), finding->text);
}

// A verdict has room for a few findings. The page is the evidence, so it goes on with the rest.
static void write_verdict(const nm_document *document, nm_verdict verdict, const nm_findings *findings) {
  nm_pool pool = {0};
  const int inside = document->format == &nm_html_format ? NM_MOST_FINDINGS : findings->count;
  for (int f = 0; f < findings->count && f < inside; f++)
    nm_verdict_add(&verdict, &pool, "%s", show_finding(&pool, &findings->finding[f]));
  document->format->verdict(document->out, &verdict);
  for (int f = inside; f < findings->count; f++)
    document->format->paragraph(document->out, show_finding(&pool, &findings->finding[f]));
  nm_pool_free(&pool);
}

static void write_findings(const nm_document *document, const nm_fleet *fleet) {
  for (int grade = NM_GRADE_COUNT - 1; grade >= 0; grade--)
    NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
      const nm_findings *findings = &nm_latest(node)->findings;
      const bool is_only_listed = grade == NM_GRADE_MISSING && !nm_latest(node)->record_count;
      if ((int)findings->grade != grade || !findings->count || is_only_listed)
        continue;
      write_verdict(document, (nm_verdict){nm_grade_exit_code(grade), nm_grade_names[grade], .summary = node->host},
                    findings);
      fputc('\n', document->out);
    }
}

static void write_hosts(const nm_document *document, const nm_fleet *fleet) {
  nm_pool pool = {0};
  for (nm_grade grade = 0; grade < NM_GRADE_COUNT; grade++) {
    const char *hosts = nm_fleet_hosts(&pool, fleet, grade, grade);
    if (*hosts)
      document->format->paragraph(document->out, nm_pool_format(&pool, "%s %s", nm_grade_names[grade], hosts));
  }
  nm_pool_free(&pool);
}

static const char *show_floor(nm_pool *pool, double floor) {
  return floor > 0 ? nm_show_figure(pool, floor) : "";
}

static const char *name_like(nm_pool *pool, const nm_like *like) {
  const nm_record_row *test = like->test;
  return test->threads ? nm_pool_format(pool, "%s, %s", test->device, nm_text_count(pool, test->threads, "thread"))
                       : test->device;
}

static void write_likes(const nm_document *document, const nm_fleet *fleet) {
  static const char *const titles[] = {"test",    "variant", "size",    "unit", "devices",
                                       "slowest", "median",  "fastest", "min"};
  nm_table table = {.caption = "Figures of the latest attempts"};
  nm_pool *pool = &table.pool;
  nm_add_columns(&table, titles, NM_LENGTH(titles), 4);
  const char *section = "";
  NM_EACH (const nm_like, like, fleet->likes, fleet->like_count) {
    const nm_record_row *test = like->test;
    nm_add_cells(&table,
                 (const char *[]){test->benchmark,
                                  nm_text_join(pool, test->variant, " ", *test->path ? test->path : test->params),
                                  test->window ? "" : nm_show_size(pool, test->size), nm_unit_names[test->unit],
                                  nm_pool_format(pool, "%d", like->count), nm_show_figure(pool, like->rates[0]),
                                  nm_show_figure(pool, like->median),
                                  nm_show_figure(pool, like->rates[like->count - 1]), show_floor(pool, like->floor)});
    if (!nm_text_equal(section, name_like(pool, like)))
      section = table.rows[table.row_count - 1].section = name_like(pool, like);
  }
  nm_document_add_table(document, &table);
}

// Only numbers go into the picture. The scale spans a tenth of the median at least, so that a tight fleet looks tight.
static void write_histogram(FILE *out, const nm_like *like) {
  enum { BINS = 40, BAR = 10, WIDTH = BINS * BAR, HEIGHT = 90 };
  const double low = 0.995 * fmin(fmin(like->rates[0], 0.95 * like->median), like->floor > 0 ? like->floor : INFINITY);
  const double high = 1.005 * fmax(fmax(like->rates[like->count - 1], 1.05 * like->median), like->floor);
  int counts[BINS] = {0}, most = 0;
  for (int f = 0; f < like->count; f++)
    most = (int)fmax(most, ++counts[(int)fmin(BINS - 1, (like->rates[f] - low) / (high - low) * BINS)]);
  nm_pool pool = {0};
  fprintf(out, "<figure><svg viewBox=\"0 0 %d %d\" role=\"img\" font-size=\"11\">", WIDTH, HEIGHT + 16);
  for (int bin = 0; bin < BINS; bin++) {
    const double height = fmax(3, (double)HEIGHT * counts[bin] / most); // a lone outlier stays visible
    if (counts[bin])
      fprintf(out, "<rect x=\"%d\" y=\"%.1f\" width=\"%d\" height=\"%.1f\" fill=\"#0072b2\"><title>%d</title></rect>",
              bin * BAR, HEIGHT - height, BAR - 1, height, counts[bin]);
  }
  if (like->floor > 0)
    fprintf(out, "<path d=\"M%.1f 0v%d\" stroke=\"#d55e00\" stroke-width=\"2\"/>",
            (like->floor - low) / (high - low) * WIDTH, HEIGHT);
  fprintf(out,
          "<path d=\"M0 %dh%d\" stroke=\"#555\"/><text y=\"%d\">%s</text><text x=\"%d\" y=\"%d\" "
          "text-anchor=\"end\">%s</text></svg>",
          HEIGHT, WIDTH, HEIGHT + 13, nm_show_figure(&pool, low), WIDTH, HEIGHT + 13, nm_show_figure(&pool, high));
  nm_html_text(out, "<figcaption>",
               nm_pool_format(&pool, "%s in %s: %d × %s%s", like->test->benchmark, nm_unit_names[like->test->unit],
                              like->count, name_like(&pool, like), like->floor > 0 ? ". The line is the min." : ""),
               "</figcaption></figure>\n");
  nm_pool_free(&pool);
}

static const char *describe_component(nm_pool *pool, const nm_component *part) {
  const nm_record_row *row = part->figure_count ? part->figures->row : NULL;
  const char *text = nm_pool_format(pool, "%s: %s", part->name, part->model);
  return row && row->threads ? nm_text_join(pool, text, ", ", nm_text_count(pool, row->threads, "thread")) : text;
}

// The pattern's size is in words of 8 bytes.
static const char *show_extent(nm_pool *pool, const nm_record_row *row) {
  if (!row->window)
    return nm_show_size(pool, row->size);
  const char *words = strchr(row->size, '=');
  return row->unit == NM_UNIT_BYTES && words ? nm_show_bytes(pool, 8 * strtod(words + 1, NULL)) : "";
}

static const char *name_test(nm_pool *pool, const nm_record_row *row) {
  return *row->peer ? nm_pool_format(pool, "%s to GPU %s", row->benchmark, row->peer) : row->benchmark;
}

static const char *show_share_of_peak(nm_pool *pool, const nm_figure *figure) {
  const double share = figure->rate / figure->peak;
  return isnan(share) ? "" : nm_pool_format(pool, "%.0f%%", 100 * share);
}

static void write_figures(const nm_document *document, const nm_attempt *attempt) {
  static const char *const titles[] = {"test", "size",    "status", "unit",
                                       "rate", "of peak", "min",    "since the first window"};
  nm_table table = {.caption = "Figures"};
  nm_pool *pool = &table.pool;
  nm_add_columns(&table, titles, NM_LENGTH(titles), 4);
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
    NM_EACH (const nm_figure, figure, part->figures, part->figure_count) {
      const nm_record_row *row = figure->row, *first = figure->first_window;
      const double change = first && first != row ? first->time.median / row->time.median : NAN;
      nm_add_cells(&table, (const char *[]){name_test(pool, row), show_extent(pool, row),
                                            nm_row_is_disturbed(row) ? "disturbed" : nm_status_names[row->status],
                                            nm_unit_names[row->unit], nm_show_figure(pool, figure->rate),
                                            show_share_of_peak(pool, figure), show_floor(pool, figure->floor),
                                            nm_show_change(pool, change)});
      if (figure == part->figures)
        table.rows[table.row_count - 1].section = describe_component(pool, part);
    }
  nm_document_add_table(document, &table);
}

static void write_network(const nm_document *document, const nm_fleet *fleet, bool has_ports) {
  NM_EACH (const nm_network_test, test, fleet->network_tests, fleet->network_test_count)
    NM_EACH (const nm_plane, plane, test->planes, test->stands ? test->plane_count : 0) {
      nm_write_network_sizes(document, plane, true);
      if (has_ports)
        nm_write_network_ports(document, plane);
    }
}

// What was not given is left to be filled in by hand.
static void write_contract(const nm_document *document, const nm_criteria *criteria) {
  static const char blank[] = "________________________";
  nm_pool pool = {0};
  document->format->paragraph(
      document->out,
      nm_pool_format(&pool, "System: %s", nm_text_printable(&pool, criteria->system ? criteria->system : blank)));
  document->format->paragraph(
      document->out, nm_pool_format(&pool, "Reference: %s",
                                    nm_text_printable(&pool, criteria->reference ? criteria->reference : blank)));
  nm_pool_free(&pool);
}

static void write_signatures(const nm_document *document) {
  document->format->paragraph(
      document->out, "For the supplier: ________________________ on ______________ Signature ________________________");
  document->format->paragraph(
      document->out, "For the customer: ________________________ on ______________ Signature ________________________");
}

static void write_page(const nm_document *document, const nm_fleet *fleet) {
  const nm_document_format *format = document->format;
  FILE *out = document->out;
  format->begin(out, "Hardware acceptance");
  write_contract(document, fleet->criteria);
  write_verdict(document, fleet->verdict, &fleet->findings);
  write_hosts(document, fleet);
  format->paragraph(out, "Each figure comes from work whose results were validated.");
  nm_write_terms(document, fleet);
  write_signatures(document);
  format->heading(out, 1, "Findings");
  write_findings(document, fleet);
  format->heading(out, 1, "Distributions");
  write_likes(document, fleet);
  fputs("<div>\n", out);
  for (int l = 0; l < fleet->like_count && l < MOST_HISTOGRAMS; l++)
    write_histogram(out, &fleet->likes[l]);
  fputs("</div>\n", out);
  nm_write_device_figures(document, fleet);
  if (fleet->network_test_count)
    format->heading(out, 1, "Network");
  write_network(document, fleet, true);
  format->heading(out, 1, "Inventory");
  nm_write_inventory(document, fleet);
  nm_write_checksums(document, fleet);
  fputs(format->ending, out);
}

// On a terminal the verdict comes last, where it stays in sight.
void nm_write_sign_off(const nm_document *document, const nm_fleet *fleet) {
  if (document->format == &nm_html_format) {
    write_page(document, fleet);
    return;
  }
  if (fleet->node_count == 1) {
    nm_write_inventory(document, fleet);
    write_figures(document, nm_latest(fleet->nodes));
    nm_write_checksums(document, fleet);
  } else {
    write_likes(document, fleet);
  }
  write_network(document, fleet, false);
  nm_write_terms(document, fleet);
  write_findings(document, fleet);
  if (fleet->node_count > 1)
    write_hosts(document, fleet);
  write_verdict(document, fleet->verdict, &fleet->findings);
}
