// Pairs the rows of the two sides, and draws the verdict from what became of them.
#include "driver/reports/compare/comparison.h"

#include "driver/reports/numbers.h"
#include "driver/reports/verdict.h"
#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

const char *const nm_change_names[NM_CHANGE_COUNT] = {"same",    "new",    "faster", "not established",
                                                      "missing", "slower", "wrong"};

typedef struct sighting {
  const nm_record_row *row;
  const char *device;
  int side, turn;
} sighting;

static bool is_gated(const nm_comparison *comparison, const nm_record *record, const nm_record_row *row) {
  // A build from before turns adds ceilings at sizes that the other one leaves out.
  if (comparison->is_paired && !comparison->takes_turns && nm_row_is_ceiling(row))
    return false;
  return !nm_row_is_reference(row) && nm_selection_includes(&comparison->selection, record, row) &&
         (!comparison->backend || nm_text_equal(row->backend, comparison->backend));
}

// Only with its host does "cpu", or an anonymous "gpu0", name one device.
static const char *device_of(nm_pool *pool, const nm_record *record, const nm_record_row *row) {
  return nm_pool_format(pool, "%s %s", record->host, row->device_id);
}

// 0 for a record that is no turn.
static int turn_of(const nm_record *record) {
  const char *name = basename(record->path);
  const int turn = (int)strtol(name + strcspn(name, "0123456789"), NULL, 10);
  char expected[32];
  snprintf(expected, sizeof expected, NM_TURN_FILE, turn);
  return turn > 0 && nm_text_equal(name, expected) ? turn : 0;
}

static int by_turn(const void *left, const void *right) {
  return (*(const sighting *const *)left)->turn - (*(const sighting *const *)right)->turn;
}

static sighting *find_sightings(nm_comparison *comparison, nm_groups devices[NM_SIDES], int *count) {
  sighting *all = NULL;
  for (int side = 0; side < NM_SIDES; side++)
    for (int i = 0; i < comparison->side[side]->count; i++) {
      const nm_record *record = &comparison->side[side]->records[i];
      const char *device = "";
      const int turn = turn_of(record);
      NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
        if (row == record->rows || !nm_text_equal(row->device_id, row[-1].device_id))
          nm_groups_add(&devices[side], row, "%s", device = device_of(&comparison->pool, record, row));
        if (!is_gated(comparison, record, row))
          continue;
        all = nm_grow(all, *count, sizeof *all);
        all[(*count)++] = (sighting){row, device, side, turn};
      }
    }
  return all;
}

static void gather(nm_change *change, const nm_group *sightings, nm_comparison *comparison) {
  nm_pool *pool = &comparison->pool;
  if (comparison->is_paired)
    qsort(sightings->item, sightings->count, sizeof(void *), by_turn);
  const sighting *first = sightings->item[0];
  *change = (nm_change){.row = first->row, .device = first->device, .ratio = NM_NO_ESTIMATE, .margin = NAN};
  for (int side = 0; side < NM_SIDES; side++) {
    change->runs[side] = nm_pool_allocate(pool, sightings->count, sizeof(void *));
    change->turns[side] = nm_pool_allocate(pool, sightings->count, sizeof(int));
    for (int i = 0; i < sightings->count; i++) {
      const sighting *one = sightings->item[i];
      if (one->side != side)
        continue;
      change->turns[side][change->run_count[side]] = one->turn;
      change->runs[side][change->run_count[side]++] = one->row;
    }
    change->result[side] = change->run_count[side] ? nm_result_pool(change->runs[side], change->run_count[side])
                                                   : (nm_result){.time = NM_NO_ESTIMATE};
  }
}

// A device that is on both sides is compared with itself. The others count as runs of one device per backend, as after
// a replacement, or when each job lands on another node.
static void pair_rows(nm_comparison *comparison) {
  nm_groups devices[NM_SIDES] = {0}, rows = {0}, used = {0}, backends = {0};
  int count = 0;
  sighting *all = find_sightings(comparison, devices, &count);
  NM_EACH (sighting, one, all, count) {
    const nm_record_row *row = one->row;
    const char *twin = nm_groups_find(&devices[!one->side], "%s", one->device) ? one->device : "";
    nm_groups_add(&rows, one, "%s\t%s\t%s\t%s\t%s\t%s", twin, row->backend, row->benchmark, row->variant, row->size,
                  row->params);
    nm_groups_add(&used, one, "%s\t%s", twin, row->backend);
    nm_groups_add(&backends, one, "%s", row->backend);
  }
  comparison->change_count = rows.count;
  comparison->changes = nm_pool_allocate(&comparison->pool, rows.count, sizeof *comparison->changes);
  for (int i = 0; i < rows.count; i++) {
    gather(&comparison->changes[i], &rows.group[i], comparison);
    if (used.count == backends.count)
      comparison->changes[i].device = "";
  }
  free(all);
  nm_groups *const lists[] = {&devices[NM_OLD], &devices[NM_NEW], &rows, &used, &backends};
  for (size_t i = 0; i < sizeof lists / sizeof(void *); i++)
    nm_groups_free(lists[i]);
}

static bool passed(const nm_result *result) {
  return result->row && result->row->status == NM_STATUS_PASS;
}

static bool has_figure(const nm_result *result) {
  return passed(result) && !(result->flags & NM_FLAG_DISTURBED);
}

// Absent, or skipped because it does not apply.
static bool was_not_due(const nm_result *result) {
  return !result->row || (result->row->status == NM_STATUS_SKIPPED && !(result->flags & NM_FLAG_UNREACHED));
}

static nm_change_kind kind_without_figures(const nm_result *old, const nm_result *new) {
  if (new->row &&new->row->status == NM_STATUS_WRONG)
    return NM_CHANGE_WRONG;
  if (passed(new))
    return was_not_due(old) ? NM_CHANGE_NEW : NM_CHANGE_NOT_ESTABLISHED;
  return was_not_due(old) && was_not_due(new) ? NM_CHANGE_SAME : NM_CHANGE_MISSING;
}

static int worst_first(const void *left, const void *right) {
  const nm_change *a = *(const nm_change *const *)left, *b = *(const nm_change *const *)right;
  if (a->kind != b->kind)
    return (int)b->kind - (int)a->kind;
  const double a_ratio = fmax(0, a->ratio.median), b_ratio = fmax(0, b->ratio.median);
  return a_ratio != b_ratio ? (a_ratio < b_ratio) - (a_ratio > b_ratio) : (a > b) - (a < b);
}

const char *nm_change_name(nm_pool *pool, const nm_change *change) {
  return nm_text_join(pool, nm_row_name(pool, change->row), " of ", change->device);
}

const char *nm_describe_change(nm_pool *pool, const nm_change *change) {
  const bool is_disturbed = (change->result[NM_OLD].flags | change->result[NM_NEW].flags) & NM_FLAG_DISTURBED;
  const char *figure = is_disturbed ? "disturbed" : nm_show_change(pool, change->ratio.median);
  return nm_pool_format(pool, "%s: %s", nm_change_names[change->kind],
                        nm_text_join(pool, nm_change_name(pool, change), ", ", figure));
}

static void list_concerns(nm_comparison *comparison) {
  nm_pool *pool = &comparison->pool;
  const nm_change **sorted = nm_pool_allocate(pool, comparison->change_count, sizeof(void *));
  for (int i = 0; i < comparison->change_count; i++)
    sorted[i] = &comparison->changes[i];
  qsort(sorted, comparison->change_count, sizeof(void *), worst_first);
  for (int i = 0; i < comparison->change_count && sorted[i]->kind >= NM_CHANGE_NOT_ESTABLISHED; i++)
    nm_verdict_add(&comparison->verdict, pool, "%s", nm_describe_change(pool, sorted[i]));
  comparison->worst_first = sorted;
}

// What keeps the records themselves from supporting a pass. Returns whether there is anything.
static bool list_flaws(nm_comparison *comparison) {
  nm_verdict *verdict = &comparison->verdict;
  for (int side = 0; side < NM_SIDES; side++)
    for (int i = 0; i < comparison->side[side]->count; i++) {
      const nm_record *record = &comparison->side[side]->records[i];
      const char *fault = nm_record_lookup(record, "inject");
      if (record->defect)
        nm_verdict_add(verdict, &comparison->pool, "%s", record->defect);
      if (*fault)
        nm_verdict_add(verdict, &comparison->pool, "fault injected: %s, in a run of %s", fault,
                       side == NM_OLD ? "OLD" : "NEW");
    }
  return verdict->finding_count > 0;
}

// A pass must not seem to promise more than it does.
static const char *describe_wider_margins(nm_comparison *comparison) {
  int count = 0;
  double widest = 0;
  NM_EACH (const nm_change, change, comparison->changes, comparison->change_count)
    if (change->kind == NM_CHANGE_SAME && change->ratio.high >= 1 + comparison->margin) {
      count++;
      widest = fmax(widest, change->ratio.high);
    }
  if (count == 0 || comparison->is_paired)
    return "";
  return nm_pool_format(
      &comparison->pool, "%s bound by launch time, and so not held to %g%%, may be up to %.0f%% slower",
      nm_text_count(&comparison->pool, count, "row"), 100 * comparison->margin, ceil(100 * widest - 100));
}

static void conclude(nm_comparison *comparison, int measured) {
  nm_verdict *verdict = &comparison->verdict;
  nm_pool *pool = &comparison->pool;
  int counts[NM_CHANGE_COUNT] = {0};
  for (int i = 0; i < comparison->change_count; i++)
    counts[comparison->changes[i].kind]++;
  *verdict = (nm_verdict){
      .code = NM_EXIT_PASSED, .word = "PASS", .summary = measured ? "" : "no row passed on both sides, undisturbed"};
  for (int kind = NM_CHANGE_COUNT - 1; kind >= 0; kind--)
    if (counts[kind])
      verdict->summary = nm_text_join(pool, verdict->summary, ", ",
                                      nm_pool_format(pool, "%d %s", counts[kind], nm_change_names[kind]));
  verdict->summary = nm_text_join(pool, verdict->summary, "; ", describe_wider_margins(comparison));
  const bool is_flawed = list_flaws(comparison);
  list_concerns(comparison);
  if (counts[NM_CHANGE_WRONG] || counts[NM_CHANGE_SLOWER]) {
    verdict->code = NM_EXIT_FAILED;
    verdict->word = counts[NM_CHANGE_WRONG] ? "WRONG" : "SLOWER";
  } else if (is_flawed || !measured || counts[NM_CHANGE_MISSING]) {
    verdict->code = NM_EXIT_INCOMPLETE;
    verdict->word = "INCOMPLETE";
  } else if (counts[NM_CHANGE_NOT_ESTABLISHED]) {
    verdict->code = NM_EXIT_INCOMPLETE;
    verdict->word = "NOT ESTABLISHED";
    verdict->summary = nm_text_join(pool, verdict->summary, "; ",
                                    comparison->is_paired ? "a longer --budget, or fewer rows, would decide more"
                                                          : "`compare --programs` can decide on a noisy machine");
  }
}

void nm_comparison_make(nm_comparison *comparison) {
  nm_pool_free(&comparison->pool);
  comparison->is_paired = comparison->takes_turns = true;
  for (int side = 0; side < NM_SIDES; side++)
    NM_EACH (const nm_record, record, comparison->side[side]->records, comparison->side[side]->count) {
      comparison->is_paired &= turn_of(record) > 0;
      comparison->takes_turns &= record->is_turn;
    }
  pair_rows(comparison);
  nm_change **measured = nm_pool_allocate(&comparison->pool, comparison->change_count, sizeof(void *));
  int count = 0;
  for (int i = 0; i < comparison->change_count; i++) {
    nm_change *change = &comparison->changes[i];
    const nm_result *old = &change->result[NM_OLD], *new = &change->result[NM_NEW];
    if (comparison->is_paired ? passed(old) && passed(new) : has_figure(old) && has_figure(new))
      measured[count++] = change;
    else
      change->kind = kind_without_figures(old, new);
  }
  for (int i = 0; i < count && comparison->is_paired; i++)
    nm_judge_pairs(measured[i], count, comparison);
  if (!comparison->is_paired)
    nm_judge_changes(measured, count, comparison->margin);
  conclude(comparison, count);
}
