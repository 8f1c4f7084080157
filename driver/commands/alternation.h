// `compare --programs`: runs two builds of nestmark in turns, until every row has its verdict or the time is spent.
#pragma once

#include "driver/commands/command.h"
#include "driver/reports/compare/comparison.h"

// Start with the members up to `folder`.
typedef struct nm_alternation {
  const char *program[NM_SIDES];
  nm_strings options; // for every `nestmark run`
  nm_strings sizes;
  bool has_quick_sizes;         // one for each benchmark, whatever devices take part
  const char *device;           // or NULL
  double budget;                // seconds
  const char *folder;           // where the records are kept; NULL: nowhere
  nm_record_set side[NM_SIDES]; // they borrow their records from `turns`
  nm_record_set *turns;
  int turn_count;
} nm_alternation;

// Makes the comparison, whose selection, backend and margin are given. It returns 0 if that has a verdict, and
// otherwise an exit code. Free the alternation either way, once the comparison has been used.
nm_exit_code nm_alternate(nm_alternation *alternation, nm_comparison *comparison, nm_error *error);
void nm_alternation_free(nm_alternation *alternation);
