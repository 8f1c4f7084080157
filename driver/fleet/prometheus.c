// The text format that the node exporter's textfile collector reads. It allows no time stamps, and no series twice.
#include "driver/fleet/judging.h"
#include "driver/fleet/outputs.h"

#include <string.h>

typedef struct exporter {
  FILE *out;
  const char *metric;
  nm_groups written;
  nm_pool pool;
} exporter;

static void begin_metric(exporter *to, const char *name, const char *help) {
  nm_groups_free(&to->written);
  nm_pool_free(&to->pool);
  to->written = (nm_groups){0};
  to->metric = name;
  fprintf(to->out, "# HELP nestmark_%s %s\n# TYPE nestmark_%s gauge\n", name, help, name);
}

// Text from a record has no line ends.
static const char *add_label(exporter *to, const char *labels, const char *name, const char *value) {
  char *escaped = nm_pool_allocate(&to->pool, 2 * strlen(value) + 1, 1);
  for (char *end = escaped; *value; *end++ = *value++)
    if (*value == '"' || *value == '\\')
      *end++ = '\\';
  return nm_text_join(&to->pool, labels, ",", nm_pool_format(&to->pool, "%s=\"%s\"", name, escaped));
}

// Of two machines with one name, the first is written.
static void write_sample(exporter *to, const char *labels, double value) {
  if (!isfinite(value))
    return;
  const int place = nm_groups_add(&to->written, NULL, "%s", labels);
  if (to->written.group[place].count == 1)
    fprintf(to->out, "nestmark_%s%s%s%s %.10g\n", to->metric, *labels ? "{" : "", labels, *labels ? "}" : "", value);
}

static const char *host_label(exporter *to, const nm_node *node) {
  return add_label(to, "", "host", node->host);
}

// The worst come first, so that a sound namesake hides none.
static void write_verdicts(exporter *to, const nm_fleet *fleet, bool by_name) {
  for (int grade = NM_GRADE_COUNT - 1; grade >= 0; grade--)
    NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
      if ((int)nm_latest(node)->findings.grade != grade)
        continue;
      for (int name = 0; name < NM_GRADE_COUNT && by_name; name++)
        write_sample(to, add_label(to, host_label(to, node), "verdict", nm_grade_names[name]), name == grade);
      if (!by_name)
        write_sample(to, host_label(to, node), grade <= NM_GRADE_WARN);
    }
}

static double bandwidth_of(const nm_figure *figure) {
  return figure->row->unit == NM_UNIT_BYTES ? figure->rate * nm_unit_sizes[NM_UNIT_BYTES] : NAN;
}

static double arithmetic_of(const nm_figure *figure) {
  return figure->row->unit == NM_UNIT_FLOPS ? figure->rate * nm_unit_sizes[NM_UNIT_FLOPS] : NAN;
}

static double share_of_peak(const nm_figure *figure) {
  return figure->rate / figure->peak;
}

static void write_figures(exporter *to, const nm_fleet *fleet, double (*value_of)(const nm_figure *)) {
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    NM_EACH (const nm_component, part, nm_latest(node)->components, nm_latest(node)->component_count) {
      const char *device = add_label(to, host_label(to, node), "device", part->id);
      NM_EACH (const nm_figure, figure, part->figures, part->figure_count) {
        const char *labels = add_label(to, device, "benchmark", figure->row->benchmark);
        write_sample(to, *figure->row->peer ? add_label(to, labels, "peer", figure->row->peer) : labels,
                     value_of(figure));
      }
    }
}

void nm_write_prometheus(FILE *out, const nm_fleet *fleet) {
  exporter to = {.out = out};
  begin_metric(&to, "check_exit_code", "The exit code of nestmark check: 0 passed, 1 failed, 3 incomplete.");
  write_sample(&to, "", fleet->verdict.code);
  begin_metric(&to, "node_healthy", "1 if the node is PASS or WARN.");
  write_verdicts(&to, fleet, false);
  begin_metric(&to, "node_verdict", "1 for the node's verdict, and 0 for the others.");
  write_verdicts(&to, fleet, true);
  begin_metric(&to, "node_tested_timestamp_seconds", "When the node's latest attempt started.");
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    if (nm_latest(node)->record_count)
      write_sample(&to, host_label(&to, node), nm_record_start(nm_latest(node)->records[0]));
  begin_metric(&to, "bandwidth_bytes_per_second", "A validated rate of memory or of a link.");
  write_figures(&to, fleet, bandwidth_of);
  begin_metric(&to, "arithmetic_flops_per_second", "A validated rate of floating-point operations.");
  write_figures(&to, fleet, arithmetic_of);
  begin_metric(&to, "peak_ratio", "A rate as a share of the GPU's own peak.");
  write_figures(&to, fleet, share_of_peak);
  nm_groups_free(&to.written);
  nm_pool_free(&to.pool);
}
