#include "driver/fleet/outputs.h"
#include "driver/reports/formats/csv.h"

#include <stdlib.h>
#include <string.h>

static const char FLEET[] = "(fleet)";

// The caller frees the text.
static char *join_findings(const nm_findings *findings, const char *separator) {
  size_t room = 1;
  for (int f = 0; f < findings->count; f++)
    room += strlen(separator) + sizeof "INCOMPLETE: " + strlen(findings->finding[f].text);
  char *text = nm_allocate(room, 1), *end = text;
  for (int f = 0; f < findings->count; f++)
    end += sprintf(end, "%s%s: %s", f ? separator : "", nm_finding_label(&findings->finding[f]),
                   findings->finding[f].text);
  return text;
}

// `node` is NULL for the fleet.
static void write_line(nm_csv_line line, const nm_node *node, const nm_findings *findings) {
  const nm_record *record = node && nm_latest(node)->record_count ? nm_latest(node)->records[0] : NULL;
  char *text = join_findings(findings, " | ");
  nm_csv_text(&line, "host", node ? node->host : FLEET);
  nm_csv_text(&line, "verdict", nm_grade_names[findings->grade]);
  nm_csv_whole(&line, "attempts", node, record ? node->attempt_count : 0);
  nm_csv_text(&line, "started", record ? record->started : "");
  nm_csv_whole(&line, "gpus", record, record ? nm_count_gpus(nm_latest(node)) : 0);
  nm_csv_text(&line, "findings", text);
  fputc('\n', line.out);
  free(text);
}

void nm_write_fleet_csv(FILE *out, const nm_fleet *fleet) {
  write_line((nm_csv_line){out, .is_header = true}, NULL, &fleet->findings);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    write_line((nm_csv_line){.out = out}, node, &nm_latest(node)->findings);
  if (fleet->findings.count)
    write_line((nm_csv_line){.out = out}, NULL, &fleet->findings);
}

static void write_case(FILE *out, const char *name, const nm_findings *findings) {
  const nm_exit_code code = nm_grade_exit_code(findings->grade);
  const char *element = code == NM_EXIT_PASSED ? "system-out" : code == NM_EXIT_FAILED ? "failure" : "error";
  nm_html_text(out, "  <testcase classname=\"acceptance\" name=\"", name, "\">");
  if (findings->count) {
    char *text = join_findings(findings, "\n");
    fprintf(out, "<%s", element);
    if (code != NM_EXIT_PASSED) {
      fprintf(out, " type=\"%s\"", nm_grade_names[findings->grade]);
      nm_html_text(out, " message=\"", findings->finding->text, "\"");
    }
    nm_html_text(out, ">", text, "");
    fprintf(out, "</%s>", element);
    free(text);
  }
  fputs("</testcase>\n", out);
}

void nm_write_junit(FILE *out, const nm_fleet *fleet) {
  int by_code[NM_EXIT_INCOMPLETE + 1] = {0};
  by_code[nm_grade_exit_code(fleet->findings.grade)]++;
  for (int n = 0; n < fleet->node_count; n++)
    by_code[nm_grade_exit_code(nm_latest(&fleet->nodes[n])->findings.grade)]++;
  fprintf(out,
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<testsuite name=\"nestmark\" tests=\"%d\" failures=\"%d\" errors=\"%d\">\n",
          fleet->node_count + (fleet->findings.count > 0), by_code[NM_EXIT_FAILED], by_code[NM_EXIT_INCOMPLETE]);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    write_case(out, node->host, &nm_latest(node)->findings);
  if (fleet->findings.count)
    write_case(out, FLEET, &fleet->findings);
  nm_html_text(out, "  <system-out>", fleet->verdict.summary, "</system-out>\n</testsuite>\n");
}

void nm_write_one_line(FILE *out, const nm_fleet *fleet) {
  const nm_findings *own = &nm_latest(fleet->nodes)->findings;
  const nm_findings *worst = fleet->findings.grade > own->grade ? &fleet->findings : own;
  const int others = own->count + fleet->findings.count - 1;
  fprintf(out, "%s: ", fleet->verdict.word);
  if (worst->grade == NM_GRADE_PASS)
    fprintf(out, "%s\n", fleet->verdict.summary);
  else if (others)
    fprintf(out, "%s (and %d more)\n", worst->finding->text, others);
  else
    fprintf(out, "%s\n", worst->finding->text);
}
