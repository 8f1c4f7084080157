#include "driver/commands/judging.h"
#include "driver/fleet/network/network.h"
#include "driver/planning/sizes.h"

enum { MARGIN = NM_OPTION_WAIVE + 1 };

// A slow node stays: it is part of what the pilot found, and the median is proof against it.
static bool is_sound(const nm_findings *findings) {
  for (int f = 0; f < findings->count; f++)
    if (findings->finding[f].grade > NM_GRADE_WARN && findings->finding[f].grade != NM_GRADE_SLOW)
      return false;
  return true;
}

// The latest records of the sound nodes, as copies that own nothing. Says what is wrong with any node.
static nm_record_set choose_pilot(nm_fleet *fleet, int record_count, nm_exit_code *code) {
  nm_record_set pilot = {.records = nm_pool_allocate(&fleet->pool, record_count, sizeof *pilot.records)};
  for (int f = 0; f < fleet->findings.count; f++)
    fprintf(stderr, "nestmark: %s\n", fleet->findings.finding[f].text);
  *code = nm_grade_exit_code(fleet->findings.grade);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    const nm_attempt *attempt = nm_latest(node);
    const nm_findings *findings = &attempt->findings;
    const bool is_kept = is_sound(findings);
    for (int r = 0; r < attempt->record_count && is_kept; r++)
      pilot.records[pilot.count++] = *attempt->records[r];
    if (findings->grade > NM_GRADE_PASS)
      fprintf(stderr, "nestmark: %s is %s%s: %s\n", node->host, nm_grade_names[findings->grade],
              is_kept ? "" : ", and is left out", findings->finding->text);
    if (!is_kept && *code != NM_EXIT_FAILED)
      *code = nm_grade_exit_code(findings->grade);
  }
  return pilot;
}

static nm_exit_code draft(const nm_record_set *set, const nm_criteria *criteria, double margin, nm_error *error) {
  nm_fleet all, sound;
  nm_exit_code code;
  nm_fleet_judge(set, criteria, &all);
  const nm_record_set pilot = choose_pilot(&all, set->count, &code);
  nm_fleet_judge(&pilot, criteria, &sound);
  if (nm_draft_limits(stdout, &sound, &all, margin, error) != 0 && code == NM_EXIT_PASSED)
    code = NM_EXIT_INCOMPLETE;
  const nm_network_test *network = nm_widest_network_test(&all);
  if (!network || !network->like_count)
    fprintf(stderr, "nestmark: no limits were drafted for the network, because %s\n",
            all.network_test_count ? "no network test finished with validated figures"
                                   : "there is no record of `nestmark fabric`");
  nm_fleet_free(&sound);
  nm_fleet_free(&all);
  return code;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  nm_record_set set = {0};
  nm_criteria criteria = {.is_pilot = true};
  double margin;
  nm_exit_code code = NM_EXIT_USAGE;
  if (nm_percentage_parse("the margin", nm_argument(arguments, MARGIN, "5%"), &margin, error) == 0 &&
      nm_parse_expectations(arguments, &criteria, error) == 0 && nm_read_evidence(arguments, &set, error) == 0)
    code = draft(&set, &criteria, margin, error);
  nm_records_free(&set);
  return code;
}

const nm_command nm_baseline_command = {
    .name = "baseline",
    .operands = "PATH...",
    .summary = "Draft a limits file from the records of pilot nodes, to standard output.",
    .options = {NM_EXPECTATION_OPTIONS, [MARGIN] = {"margin", "PERCENT",
                                                    "how far below the median each floor lies; 5% by default"}},
    .run = run,
};
