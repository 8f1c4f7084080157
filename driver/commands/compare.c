#include "backends/backend.h"
#include "driver/commands/alternation.h"
#include "driver/commands/reading.h"
#include "driver/planning/request.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

#include <stdlib.h>

// Those from BUDGET on are for --programs alone.
enum { BACKEND = NM_READING_OPTIONS, MARGIN, BRIEF, PROGRAMS, BUDGET, OUT, PROFILE, SIZE, THREADS, DEVICE, OPTIONS };

static int parse(const nm_arguments *arguments, nm_pool *pool, nm_comparison *comparison, nm_error *error) {
  static const char *const backends[] = {"openmp", "cuda"};
  const bool has_programs = arguments->option[PROGRAMS].count;
  if (arguments->operands.count < NM_SIDES)
    return nm_fail(error, "compare needs OLD and NEW, each %s",
                   has_programs ? "a nestmark program" : "a record or a folder of repeated runs");
  for (int i = NM_SIDES; i < arguments->operands.count; i++)
    if (!has_programs && !nm_is_pattern(arguments->operands.item[i]))
      return nm_fail(error, "compare takes two paths, and '%s' is a third; put repeated runs in a folder",
                     arguments->operands.item[i]);
  for (int option = BUDGET; option < OPTIONS; option++)
    if (!has_programs && arguments->option[option].count)
      return nm_fail(error, "--%s goes with --programs", nm_compare_command.options[option].name);
  comparison->selection = nm_select_rows(pool, arguments, NM_SIDES, !has_programs);
  comparison->backend = nm_argument(arguments, BACKEND, NULL);
  if (comparison->backend && nm_name_find("backend", comparison->backend, backends, NM_LENGTH(backends), error) < 0)
    return -1;
  if (nm_check_format(arguments, true, error) != 0)
    return -1;
  return nm_percentage_parse("the margin", nm_argument(arguments, MARGIN, "5%"), &comparison->margin, error);
}

static nm_exit_code write_verdict(const nm_arguments *arguments, const nm_comparison *comparison, nm_error *error) {
  nm_print_defects(comparison->side[NM_OLD]);
  nm_print_defects(comparison->side[NM_NEW]);
  const nm_document document = {stdout, nm_chosen_format(arguments)};
  if (document.format)
    nm_write_comparison(&document, comparison, arguments->option[BRIEF].count);
  else if (nm_text_equal(nm_argument(arguments, NM_OPTION_FORMAT, ""), "csv"))
    nm_write_comparison_csv(stdout, comparison);
  else
    nm_write_comparison_junit(stdout, comparison);
  return nm_exit_with(&comparison->verdict, error);
}

// A gate does not go on without one of its files.
static int read_side(const char *path, nm_record_set *set, nm_error *error) {
  if (nm_records_read(&path, 1, set, error) != 0)
    return -1;
  return set->refusal_count ? nm_fail(error, "%s", set->refusals[0]) : 0;
}

static nm_exit_code compare_records(const nm_arguments *arguments, nm_comparison comparison, nm_error *error) {
  nm_record_set old = {0}, new = {0};
  comparison.side[NM_OLD] = &old;
  comparison.side[NM_NEW] = &new;
  nm_exit_code code = NM_EXIT_USAGE;
  if (read_side(arguments->operands.item[NM_OLD], &old, error) == 0 &&
      read_side(arguments->operands.item[NM_NEW], &new, error) == 0 &&
      nm_selection_check(&comparison.selection, &old, error) == 0) {
    nm_comparison_make(&comparison);
    code = write_verdict(arguments, &comparison, error);
  }
  nm_pool_free(&comparison.pool);
  nm_records_free(&old);
  nm_records_free(&new);
  return code;
}

// The programs check the options that are passed on to them.
static nm_exit_code compare_programs(const nm_arguments *arguments, nm_comparison comparison, nm_error *error) {
  const char *options[] = {"--profile", nm_argument(arguments, PROFILE, nm_profile_names[NM_QUICK]), "--threads",
                           nm_argument(arguments, THREADS, NULL)};
  nm_alternation alternation = {
      .program = {arguments->operands.item[NM_OLD], arguments->operands.item[NM_NEW]},
      .options = {options, arguments->option[THREADS].count ? 4 : 2},
      .sizes = arguments->option[SIZE],
      .has_quick_sizes = arguments->option[SIZE].count == 0 && nm_text_equal(options[1], nm_profile_names[NM_QUICK]),
      .device = nm_argument(arguments, DEVICE, NULL),
      .folder = nm_argument(arguments, OUT, NULL),
  };
  if (nm_name_find("profile", options[1], nm_profile_names, NM_FULL, error) < 0 ||
      nm_duration_parse("--budget", nm_argument(arguments, BUDGET, "3m"), &alternation.budget, error) != 0)
    return NM_EXIT_USAGE;
  nm_exit_code code = nm_alternate(&alternation, &comparison, error);
  if (code == NM_EXIT_PASSED)
    code = write_verdict(arguments, &comparison, error);
  nm_pool_free(&comparison.pool);
  nm_alternation_free(&alternation);
  return code;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  nm_pool pool = {0};
  nm_comparison comparison = {0};
  nm_exit_code code = NM_EXIT_USAGE;
  if (parse(arguments, &pool, &comparison, error) == 0)
    code = (arguments->option[PROGRAMS].count ? compare_programs : compare_records)(arguments, comparison, error);
  nm_pool_free(&pool);
  return code;
}

const nm_command nm_compare_command = {
    .name = "compare",
    .operands = "OLD NEW [PATTERN...]",
    .summary = "Judge whether NEW is slower than OLD: records, folders of repeated runs, or two programs.",
    .options = {[NM_OPTION_ONLY] = NM_ONLY_OPTION,
                [NM_OPTION_FORMAT] = {"format", "FORMAT", "text (the default), md, csv, latex, html or junit"},
                [BACKEND] = {"backend", "openmp|cuda", "only that backend's rows"},
                [MARGIN] = {"margin", "PERCENT", "the slowdown that a pass rules out; 5% by default"},
                [BRIEF] = {"brief", NULL, "only the worst rows, on one screen"},
                [PROGRAMS] = {"programs", NULL, "OLD and NEW are builds of nestmark: run them in turns until decided"},
                [BUDGET] = {"budget", "TIME", "with --programs: stop after this time (default: 3m)"},
                [OUT] = {"out", "DIR", "with --programs: keep the records, in DIR/old and DIR/new"},
                [PROFILE] = {"profile", "quick|standard", "with --programs: which sizes (default: quick)"},
                [SIZE] = {"size", "SIZE", "with --programs: as for run; may be repeated"},
                [THREADS] = {"threads", "N", "with --programs: as for run"},
                [DEVICE] = {"device", "N|all", "with --programs: as for run"}},
    .run = run,
};
