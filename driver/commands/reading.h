// What the commands that read records share.
#pragma once

#include "driver/commands/command.h"
#include "driver/reports/formats/document.h"
#include "driver/reports/results.h"

// Their first two options.
enum { NM_OPTION_ONLY, NM_OPTION_FORMAT, NM_READING_OPTIONS };
#define NM_ONLY_OPTION                                                                                                 \
  { "only", "PATTERN", "select rows, as a PATTERN does, even if a file has that name" }

// Those that `report` and `plot` have next.
enum {
  NM_OPTION_BASELINE = NM_READING_OPTIONS,
  NM_OPTION_BACKEND,
  NM_OPTION_DEVICE,
  NM_OPTION_SIZE,
  NM_SELECTING_OPTIONS
};
// clang-format off
#define NM_SELECTING_OPTION_ROWS                                                                                      \
  [NM_OPTION_ONLY] = NM_ONLY_OPTION,                                                                                  \
  [NM_OPTION_BASELINE] = {"baseline", "VARIANT", "take speedups over this variant, or over BACKEND/VARIANT"},         \
  [NM_OPTION_BACKEND] = {"backend", "openmp|cuda|reference", "only these rows; may be repeated"},                     \
  [NM_OPTION_DEVICE] = {"device", "DEVICE", "only this one: cpu, a GPU's number or id, or a part of a model's name"}, \
  [NM_OPTION_SIZE] = {"size", "SIZE", "only this size, such as 2^28 or n=8192; may be repeated"}
// clang-format on

// The format is NULL for CSV and JUnit.
int nm_check_format(const nm_arguments *arguments, bool allows_junit, nm_error *error);
const nm_document_format *nm_chosen_format(const nm_arguments *arguments);

// Whether an operand that could be a path is taken for a pattern.
bool nm_is_pattern(const char *operand);

// The operands from `first` on, but for any paths among them, and the values of --only. The pool owns the list.
nm_selection nm_select_rows(nm_pool *pool, const nm_arguments *arguments, int first, bool may_be_paths);

// Prints what is wrong with any of the files to standard error.
void nm_print_defects(const nm_record_set *set);

// Any verdict but a pass also goes to standard error, since the output may be on its way to a file.
nm_exit_code nm_exit_with(const nm_verdict *verdict, nm_error *error);

// Writes or draws something, and returns 0 or an exit code.
typedef nm_exit_code nm_report_user(const nm_arguments *arguments, const nm_report *report, const nm_verdict *verdict,
                                    nm_error *error);

// Reads the operands' records and hands their report to `use`. Unless that fails, the exit code is the records'
// verdict.
nm_exit_code nm_with_report(const nm_arguments *arguments, nm_report_user *use, nm_error *error);
