#include "driver/fleet/hostlist.h"
#include "driver/fleet/judging.h"
#include "driver/fleet/kept_limits.h"
#include "driver/fleet/network/network.h"
#include "driver/fleet/requests.h"
#include "driver/fleet/waivers.h"

const char *const nm_grade_names[NM_GRADE_COUNT] = {"PASS",    "WARN", "INCOMPLETE", "MISSING",
                                                    "TIMEOUT", "SLOW", "HARDWARE",   "WRONG"};

nm_exit_code nm_grade_exit_code(nm_grade grade) {
  return grade >= NM_GRADE_SLOW ? NM_EXIT_FAILED : grade > NM_GRADE_WARN ? NM_EXIT_INCOMPLETE : NM_EXIT_PASSED;
}

void nm_find(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_component *subject, const char *format,
             ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = nm_format_list(format, arguments);
  va_end(arguments);
  findings->finding = nm_grow(findings->finding, findings->count, sizeof *findings->finding);
  int place = findings->count++;
  for (; place > 0 && findings->finding[place - 1].grade < grade; place--)
    findings->finding[place] = findings->finding[place - 1];
  findings->finding[place] = (nm_finding){
      grade, nm_pool_format(&fleet->pool, "%s%s%s", subject ? subject->name : "", subject ? ": " : "", text)};
  findings->grade = findings->finding[0].grade;
  free(text);
}

const char *nm_component_fact(const nm_component *component, const char *name) {
  return nm_record_lookup(component->record, "%s.%s", component->path, name);
}

const char *nm_show_reading(nm_pool *pool, double value) {
  return isnan(value) ? "n/a" : nm_pool_format(pool, "%.0f", value);
}

static const char *list_hosts(nm_pool *pool, const nm_fleet *fleet, nm_grade least, nm_grade most, bool has_waiting) {
  const char **hosts = nm_pool_allocate(pool, fleet->node_count, sizeof *hosts);
  int count = 0;
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    const nm_grade grade = nm_latest(node)->findings.grade;
    if (grade >= least && grade <= most && (has_waiting || !node->awaits_network) &&
        !(count && nm_text_equal(hosts[count - 1], node->host)))
      hosts[count++] = node->host;
  }
  return nm_hostlist_compress(pool, hosts, count);
}

const char *nm_fleet_hosts(nm_pool *pool, const nm_fleet *fleet, nm_grade least, nm_grade most) {
  return list_hosts(pool, fleet, least, most, true);
}

const char *nm_failed_hosts(nm_pool *pool, const nm_fleet *fleet) {
  return list_hosts(pool, fleet, NM_GRADE_INCOMPLETE, NM_GRADE_WRONG, false);
}

static const char *what_judged_speed(nm_fleet *fleet) {
  nm_pool *pool = &fleet->pool;
  const nm_limits *limits = fleet->criteria->limits;
  const char *peaks =
      fleet->peak_count ? nm_pool_format(pool, ", %ld against the GPU's own peak,", fleet->peak_count) : "";
  if (limits || fleet->limited_count)
    return nm_pool_format(pool, "Of %ld figures, %ld were judged against %s%s and %ld against their like.",
                          fleet->figure_count, fleet->limited_count,
                          limits ? limits->path : "the limits that they ran under", peaks, fleet->compared_count);
  if (fleet->peak_count)
    return nm_pool_format(pool,
                          "Of %ld figures, %ld were judged against the GPU's own peak and %ld against their like.",
                          fleet->figure_count, fleet->peak_count, fleet->compared_count);
  if (!fleet->compared_count)
    return "Speed was not judged: there is no limits file, and too few like devices to compare.";
  return nm_pool_format(pool, "Speed was not judged against limits; %ld of %ld figures were compared with their like.",
                        fleet->compared_count, fleet->figure_count);
}

// NULL if nothing was. Between two hosts, the two ends of a pair cannot be told apart.
static const char *what_was_compared(const nm_network_test *test) {
  NM_EACH (const struct nm_port_like, ports, test->likes, test->like_count)
    if (ports->like.count >= NM_FEWEST_TO_COMPARE)
      return nm_launch_hosts(test->launch) < NM_FEWEST_TO_COMPARE ? "pairs of ports" : "ports";
  return NULL;
}

static const char *what_judged_network(nm_fleet *fleet) {
  const nm_limits *limits = fleet->criteria->limits;
  if (!fleet->network_test_count)
    return fleet->criteria->is_own_record ? "" : "The network was not tested.";
  const nm_network_test *latest = &fleet->network_tests[fleet->network_test_count - 1];
  if (!latest->launch->is_whole)
    return latest->launch->size ? "The network test did not finish." : "The network test could not start.";
  // A retest of a few does not undo the test of all.
  const nm_network_test *widest = nm_widest_network_test(fleet);
  const nm_network_test *test = nm_launch_hosts(widest->launch) >= fleet->node_count ? widest : latest;
  if (nm_launch_is_on_one_host(test->launch))
    return "The network test ran within one host.";
  int waiting = 0;
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    waiting += node->awaits_network;
  if (waiting)
    return nm_pool_format(&fleet->pool, "The network test is still due for %s.",
                          nm_text_count(&fleet->pool, waiting, "node"));
  const char *compared = what_was_compared(test);
  if (limits && limits->network_count)
    return compared ? nm_pool_format(&fleet->pool,
                                     "The network was judged against limits, and its %s against each other.", compared)
                    : "The network was judged against limits alone: it has too few like hosts to compare.";
  return compared ? nm_pool_format(&fleet->pool, "The network's %s were judged against each other.", compared)
                  : "The network's speed was not judged: it has no limits, and too few like hosts to compare.";
}

static const char *what_was_judged(nm_fleet *fleet) {
  int screened = 0;
  int quick = 0;
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    screened += nm_latest(node)->record_count > 0;
    quick += nm_latest(node)->record_count && nm_is_quick_check(nm_latest(node)->records[0]);
  }
  const char *nodes =
      screened || !fleet->network_test_count ? what_judged_speed(fleet) : "The nodes were not screened.";
  if (quick && quick == screened)
    nodes = nm_text_join(&fleet->pool, "A quick check, not an acceptance.", " ", nodes);
  return nm_text_join(&fleet->pool, nodes, " ", what_judged_network(fleet));
}

static void sum_up(nm_fleet *fleet) {
  int nodes[NM_GRADE_COUNT] = {0};
  for (int n = 0; n < fleet->node_count; n++)
    nodes[nm_latest(&fleet->nodes[n])->findings.grade]++;
  nm_grade worst = fleet->findings.grade;
  const char *counts = "";
  for (nm_grade grade = 0; grade < NM_GRADE_COUNT; grade++)
    if (nodes[grade]) {
      worst = grade > worst ? grade : worst;
      counts = nm_text_join(&fleet->pool, counts, ", ",
                            nm_pool_format(&fleet->pool, "%d %s", nodes[grade], nm_grade_names[grade]));
    }
  const char *whom = fleet->node_count == 1 ? fleet->nodes->host
                                            : nm_pool_format(&fleet->pool, "%d nodes (%s)", fleet->node_count,
                                                             *counts ? counts : "none read");
  fleet->verdict = (nm_verdict){nm_grade_exit_code(worst), nm_grade_names[worst],
                                .summary = nm_pool_format(&fleet->pool, "%s. %s", whom, what_was_judged(fleet))};
}

void nm_fleet_judge(const nm_record_set *records, const nm_criteria *criteria, nm_fleet *fleet) {
  *fleet = (nm_fleet){records, .criteria = criteria};
  fleet->waiver_is_used = nm_pool_allocate(&fleet->pool, criteria->waived_count, sizeof(bool));
  for (int i = 0; i < records->refusal_count; i++)
    nm_find(fleet, &fleet->findings, NM_GRADE_INCOMPLETE, NULL, "%s", records->refusals[i]);
  for (int i = 0; i < records->unread_count; i++)
    nm_find(fleet, &fleet->findings, NM_GRADE_INCOMPLETE, NULL, "%s", records->unread[i]);
  nm_gather(fleet);
  nm_judge_requests(fleet);
  nm_choose_limits(fleet);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    for (nm_attempt *attempt = node->attempts; attempt <= nm_latest(node) && attempt->record_count; attempt++)
      nm_judge_health(fleet, attempt);
  if (!criteria->is_pilot)
    nm_judge_soaks(fleet);
  nm_judge_speed(fleet);
  nm_review_limit_changes(fleet);
  nm_judge_differences(fleet);
  nm_judge_port_differences(fleet);
  nm_judge_nvlink_differences(fleet);
  nm_judge_history(fleet);
  nm_judge_network(fleet);
  nm_review_waivers(fleet);
  sum_up(fleet);
}

void nm_fleet_free(nm_fleet *fleet) {
  NM_EACH (nm_node, node, fleet->nodes, fleet->node_count) {
    NM_EACH (nm_attempt, attempt, node->attempts, node->attempt_count) {
      for (int c = 0; c < attempt->component_count; c++)
        free(attempt->components[c].figures);
      free(attempt->components);
      free(attempt->records);
      free(attempt->findings.finding);
    }
    free(node->attempts);
  }
  free(fleet->nodes);
  free(fleet->findings.finding);
  nm_pool_free(&fleet->pool);
}
