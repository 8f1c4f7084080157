#include "driver/commands/judging.h"
#include "driver/commands/reading.h"
#include "driver/commands/screened.h"
#include "driver/fleet/hostlist.h"
#include "driver/planning/sizes.h"
#include "driver/support/names.h"

#include <unistd.h>

enum { EXPECT = NM_JUDGING_OPTIONS, SOAK, FABRIC, SYSTEM, REFERENCE, FORMAT, LIST_FAILED, PRINT_SOAK };
enum { TEXT, CSV, JUNIT, HTML, PROMETHEUS, FAILED_HOSTS, REQUIRED_SOAK };

// Without --expect, the hosts are those that nestmark-screen was given.
static int expect_hosts(const nm_strings *lists, nm_criteria *criteria, nm_error *error) {
  for (int i = 0; i < lists->count; i++)
    if (nm_hostlist_expand(lists->item[i], &criteria->expected, error) != 0)
      return -1;
  NM_EACH (const nm_group, requests, criteria->requests.group, lists->count ? 0 : criteria->requests.count)
    nm_pool_format(&criteria->expected, "%s", ((const nm_node_request *)requests->item[0])->host);
  return 0;
}

// Returns the format, or -1.
static int parse(const nm_arguments *arguments, nm_limits *limits, nm_criteria *criteria, nm_error *error) {
  static const char *const formats[] = {
      [TEXT] = "text", [CSV] = "csv", [JUNIT] = "junit", [HTML] = "html", [PROMETHEUS] = "prometheus"};
  static nm_registry registry;
  const bool lists_failed = arguments->option[LIST_FAILED].count, prints_soak = arguments->option[PRINT_SOAK].count;
  const char *soak = nm_argument(arguments, SOAK, NULL);
  if (lists_failed + prints_soak + (arguments->option[FORMAT].count > 0) > 1)
    return nm_fail(error, "--list-failed, --print-soak and --format each choose the output, so give only one");
  criteria->needs_network = arguments->option[FABRIC].count;
  criteria->system = nm_argument(arguments, SYSTEM, NULL);
  criteria->reference = nm_argument(arguments, REFERENCE, NULL);
  if (soak && nm_duration_parse("--soak", soak, &criteria->soak_seconds, error) != 0)
    return -1;
  for (int i = 0; i < arguments->operands.count; i++)
    if (access(arguments->operands.item[i], F_OK) != 0)
      return nm_fail(error, "there is no file or folder '%s'", arguments->operands.item[i]);
  if (expect_hosts(&arguments->option[EXPECT], criteria, error) != 0 || nm_load_all_benchmarks(&registry, error) < 0 ||
      nm_parse_criteria(arguments, &registry, limits, criteria, error) != 0)
    return -1;
  if (lists_failed || prints_soak)
    return lists_failed ? FAILED_HOSTS : REQUIRED_SOAK;
  return nm_name_find("format", nm_argument(arguments, FORMAT, "text"), formats, NM_LENGTH(formats), error);
}

static nm_exit_code judge(const nm_record_set *set, const nm_criteria *criteria, int format, nm_error *error) {
  nm_fleet fleet;
  nm_fleet_judge(set, criteria, &fleet);
  if (format == FAILED_HOSTS)
    puts(nm_failed_hosts(&fleet.pool, &fleet));
  else if (format == REQUIRED_SOAK)
    puts(fleet.soak_seconds > 0 ? nm_show_duration(&fleet.pool, fleet.soak_seconds) : "");
  else if (format == CSV)
    nm_write_fleet_csv(stdout, &fleet);
  else if (format == PROMETHEUS)
    nm_write_prometheus(stdout, &fleet);
  else if (format == JUNIT)
    nm_write_junit(stdout, &fleet);
  else
    nm_write_sign_off(&(nm_document){stdout, format == HTML ? &nm_html_format : &nm_text_format}, &fleet);
  const nm_exit_code code = format == TEXT ? fleet.verdict.code : nm_exit_with(&fleet.verdict, error);
  nm_fleet_free(&fleet);
  return code;
}

static nm_exit_code run(const nm_arguments *given, nm_error *error) {
  nm_arguments arguments = *given;
  nm_pool stored = {0};
  nm_limits limits = {0};
  nm_criteria criteria = {0};
  nm_record_set set = {0};
  nm_exit_code code = NM_EXIT_USAGE;
  const int format = nm_read_screened(&stored, &nm_check_command, &arguments, &criteria, error) == 0
                         ? parse(&arguments, &limits, &criteria, error)
                         : -1;
  // If hosts are expected and none has sent a record, they are all missing. Packed records are not bad input either.
  if (format >= 0 && (nm_read_evidence(&arguments, &set, error) == 0 ||
                      (!set.count && (set.unread_count || (set.refusal_count && criteria.expected.count))))) {
    *error->text = '\0';
    code = judge(&set, &criteria, format, error);
  }
  nm_records_free(&set);
  nm_pool_free(&criteria.expected);
  nm_groups_free(&criteria.requests);
  nm_limits_free(&limits);
  nm_pool_free(&stored);
  return code;
}

const nm_command nm_check_command = {
    .name = "check",
    .operands = "PATH...",
    .summary =
        "Judge nodes and their network by their records: against limits, each other and the list of expected hosts.",
    .options =
        {
            [NM_OPTION_LIMITS] = NM_LIMITS_OPTION,
            NM_EXPECTATION_OPTIONS,
            [EXPECT] = {"expect", "HOSTS",
                        "the nodes that must have a record, such as 'gpu[001-200]'; may be repeated"},
            [SOAK] = {"soak", "TIME", "the soak that each node must have run (default: the longest that any ran)"},
            [FABRIC] = {"fabric", NULL, "require the network test of every node (default: only if any has had it)"},
            [SYSTEM] = {"system", "NAME", "the system's name, for the sign-off"},
            [REFERENCE] = {"reference", "TEXT", "the contract or order, for the sign-off"},
            [FORMAT] = {"format", "text|csv|junit|html|prometheus", "(default: text)"},
            [LIST_FAILED] = {"list-failed", NULL, "print only the nodes to repair or to screen again, as a host list"},
            [PRINT_SOAK] = {"print-soak", NULL, "print only the soak that is required, if any is"},
        },
    .run = run,
};
