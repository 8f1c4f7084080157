#include "driver/commands/reading.h"

#include "backends/backend.h"
#include "driver/planning/sizes.h"
#include "driver/reports/verdict.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static int find_format(const nm_arguments *arguments, bool allows_junit, nm_error *error) {
  static const char *const names[] = {"text", "md", "csv", "latex", "html", "junit"};
  return nm_name_find("format", nm_argument(arguments, NM_OPTION_FORMAT, "text"), names,
                      NM_LENGTH(names) - !allows_junit, error);
}

int nm_check_format(const nm_arguments *arguments, bool allows_junit, nm_error *error) {
  return find_format(arguments, allows_junit, error) < 0 ? -1 : 0;
}

const nm_document_format *nm_chosen_format(const nm_arguments *arguments) {
  static const nm_document_format *const formats[] = {&nm_text_format,  &nm_markdown_format, NULL,
                                                      &nm_latex_format, &nm_html_format,     NULL};
  return formats[find_format(arguments, true, &(nm_error){""})];
}

bool nm_is_pattern(const char *operand) {
  return access(operand, F_OK) != 0 && !strcasestr(operand, ".jsonl");
}

nm_selection nm_select_rows(nm_pool *pool, const nm_arguments *arguments, int first, bool may_be_paths) {
  const nm_strings *operands = &arguments->operands, *only = &arguments->option[NM_OPTION_ONLY];
  const char **patterns = nm_pool_allocate(pool, operands->count + only->count, sizeof *patterns);
  int count = 0;
  for (int i = first; i < operands->count; i++)
    if (!may_be_paths || nm_is_pattern(operands->item[i]))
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

// As records spell it.
static const char *spell_size(nm_pool *pool, const nm_size *size) {
  const char *text = "";
  for (int i = 0; i < size->count; i++)
    text = nm_text_join(pool, text, ",",
                        nm_text_join(pool, size->name[i], "=", nm_pool_format(pool, "%" PRId64, size->value[i])));
  return text;
}

static int narrow(nm_selection *selection, nm_pool *pool, const nm_arguments *arguments, nm_error *error) {
  static const char *const names[] = {"openmp", "cuda", "reference"};
  const nm_strings *backends = &arguments->option[NM_OPTION_BACKEND], *sizes = &arguments->option[NM_OPTION_SIZE];
  for (int i = 0; i < backends->count; i++)
    if (nm_name_find("backend", backends->item[i], names, NM_LENGTH(names), error) < 0)
      return -1;
  const char **spelt = nm_pool_allocate(pool, sizes->count, sizeof *spelt);
  for (int i = 0; i < sizes->count; i++) {
    nm_size size;
    if (nm_size_parse(sizes->item[i], &size, error) != 0)
      return -1;
    spelt[i] = spell_size(pool, &size);
  }
  selection->baseline = nm_argument(arguments, NM_OPTION_BASELINE, NULL);
  selection->device = nm_argument(arguments, NM_OPTION_DEVICE, NULL);
  selection->backends = backends->item;
  selection->backend_count = backends->count;
  selection->sizes = spelt;
  selection->size_count = sizes->count;
  return 0;
}

nm_exit_code nm_with_report(const nm_arguments *arguments, nm_report_user *use, nm_error *error) {
  nm_pool pool = {0};
  nm_selection selection = nm_select_rows(&pool, arguments, 1, true);
  const char **paths = nm_pool_allocate(&pool, arguments->operands.count, sizeof *paths);
  int path_count = 0;
  for (int i = 0; i < arguments->operands.count; i++)
    if (i == 0 || !nm_is_pattern(arguments->operands.item[i]))
      paths[path_count++] = arguments->operands.item[i];
  nm_record_set set = {0};
  nm_exit_code code = NM_EXIT_USAGE;
  if (narrow(&selection, &pool, arguments, error) == 0 && nm_records_read(paths, path_count, &set, error) == 0 &&
      nm_selection_check(&selection, &set, error) == 0) {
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
