// Two sets of runs, row by row. docs/compare.md explains the statistics.
#pragma once

#include "driver/reports/formats/document.h"
#include "driver/reports/results.h"

// In rising order of concern.
typedef enum {
  NM_CHANGE_SAME,
  NM_CHANGE_NEW,
  NM_CHANGE_FASTER,
  NM_CHANGE_NOT_ESTABLISHED,
  NM_CHANGE_MISSING,
  NM_CHANGE_SLOWER,
  NM_CHANGE_WRONG,
  NM_CHANGE_COUNT
} nm_change_kind;

enum { NM_OLD, NM_NEW, NM_SIDES };

// The chance that noise alone makes any row of a comparison slower.
#define NM_FALSE_ALARM 0.01

// How `compare --programs` names its records. If all have such names, those of one number are a pair.
#define NM_TURN_FILE "turn-%05d.jsonl"

typedef struct nm_change {
  const nm_record_row *row;             // from either side, for its names
  const char *device;                   // "" unless the sides share several devices of its kind
  const nm_record_row **runs[NM_SIDES]; // its rows on each side, whatever their status
  int *turns[NM_SIDES];                 // of those rows, rising, where runs are paired
  int run_count[NM_SIDES];
  int pair_count;             // that were not disturbed
  bool wants_pairs;           // more of them could change its verdict
  nm_result result[NM_SIDES]; // those pooled; the row is NULL where a side has none
  nm_estimate ratio;          // of the new time to the old; the interval includes run-to-run variation
  double margin;              // the fraction by which a row that is the same is known not to have slowed
  nm_change_kind kind;
} nm_change;

typedef struct nm_comparison {
  const nm_record_set *side[NM_SIDES];
  nm_selection selection;
  const char *backend; // NULL: all
  double margin;       // a fraction
  // Filled by nm_comparison_make.
  bool is_paired;
  bool takes_turns; // both builds can alternate sample by sample
  nm_change *changes;
  const nm_change **worst_first;
  int change_count;
  nm_verdict verdict;
  nm_pool pool;
} nm_comparison;

extern const char *const nm_change_names[NM_CHANGE_COUNT];

// It may be made again, after the sides have grown. The caller frees the pool.
void nm_comparison_make(nm_comparison *comparison);

// Sets the ratio, margin and kind of rows that passed on both sides. It takes them all, because each one's noise is
// also judged by how the others moved.
void nm_judge_changes(nm_change *const *changes, int count, double margin);

// The same for one row whose runs are paired, among `row_count` that are judged.
void nm_judge_pairs(nm_change *change, int row_count, const nm_comparison *comparison);

// "for.triad/plain n=4096 on cuda", and "slower: for.triad/plain n=4096 on cuda, +10%".
const char *nm_change_name(nm_pool *pool, const nm_change *change);
const char *nm_describe_change(nm_pool *pool, const nm_change *change);

// A brief one has only the worst rows, and fits a screen.
void nm_write_comparison(const nm_document *document, const nm_comparison *comparison, bool is_brief);
void nm_write_comparison_csv(FILE *out, const nm_comparison *comparison);
void nm_write_comparison_junit(FILE *out, const nm_comparison *comparison);
