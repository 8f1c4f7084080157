#include "driver/commands/reading.h"

#include "backends/backend.h"
#include "driver/reports/verdict.h"
#include "driver/support/names.h"

#include <string.h>
#include <unistd.h>

static int find_format(const nm_arguments *arguments, nm_error *error) {
  static const char *const names[] = {"text", "md", "csv", "latex", "html"};
  return nm_name_find("format", nm_argument(arguments, NM_OPTION_FORMAT, "text"), names, NM_LENGTH(names), error);
}

int nm_check_format(const nm_arguments *arguments, nm_error *error) {
  return find_format(arguments, error) < 0 ? -1 : 0;
}

const nm_document_format *nm_chosen_format(const nm_arguments *arguments) {
  static const nm_document_format *const formats[] = {&nm_text_format, &nm_markdown_format, NULL, &nm_latex_format,
                                                      &nm_html_format};
  return formats[find_format(arguments, &(nm_error){""})];
}

bool nm_is_pattern(const char *operand) {
  return access(operand, F_OK) != 0 && !strcasestr(operand, ".jsonl");
}

nm_selection nm_select_rows(nm_pool *pool, const nm_arguments *arguments, int first) {
  const nm_strings *operands = &arguments->operands, *only = &arguments->option[NM_OPTION_ONLY];
  const char **patterns = nm_pool_allocate(pool, operands->count + only->count, sizeof *patterns);
  int count = 0;
  for (int i = first; i < operands->count; i++)
    if (nm_is_pattern(operands->item[i]))
      patterns[count++] = operands->item[i];
  for (int i = 0; i < only->count; i++)
    patterns[count++] = only->item[i];
  return (nm_selection){.patterns = patterns, .pattern_count = count};
}

void nm_print_defects(const nm_record_set *set) {
  for (int i = 0; i < set->refusal_count; i++)
    fprintf(stderr, "nestmark: %s\n", set->refusals[i]);
  for (int i = 0; i < set->unread_count; i++)
    fprintf(stderr, "nestmark: %s\n", set->unread[i]);
  for (int i = 0; i < set->count; i++)
    if (set->records[i].defect)
      fprintf(stderr, "nestmark: %s\n", set->records[i].defect);
}

nm_exit_code nm_exit_with(const nm_verdict *verdict, nm_error *error) {
  if (verdict->code != NM_EXIT_PASSED)
    nm_fail(error, "%s: %s", verdict->word, verdict->summary);
  return verdict->code;
}

nm_exit_code nm_with_report(const nm_arguments *arguments, const char *baseline, nm_report_user *use, nm_error *error) {
  nm_pool pool = {0};
  nm_selection selection = nm_select_rows(&pool, arguments, 1);
  selection.baseline = baseline;
  const char **paths = nm_pool_allocate(&pool, arguments->operands.count, sizeof *paths);
  int path_count = 0;
  for (int i = 0; i < arguments->operands.count; i++)
    if (i == 0 || !nm_is_pattern(arguments->operands.item[i]))
      paths[path_count++] = arguments->operands.item[i];
  nm_record_set set;
  nm_exit_code code = NM_EXIT_USAGE;
  if (nm_records_read(paths, path_count, &set, error) == 0 && nm_selection_check(&selection, &set, error) == 0) {
    nm_print_defects(&set);
    nm_report report;
    nm_report_build(&report, &set, selection);
    const nm_verdict verdict = nm_judge_records(&pool, &set);
    code = use(arguments, &report, &verdict, error);
    if (code == NM_EXIT_PASSED)
      code = nm_exit_with(&verdict, error);
    nm_report_free(&report);
  }
  nm_records_free(&set);
  nm_pool_free(&pool);
  return code;
}
