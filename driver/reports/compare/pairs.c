// Judges a row from pairs of runs, which were taken together and in random order, by a sequential sign test: it counts
// the pairs on each side of a limit, and may stop after any of them. It assumes no distribution, and drift cancels.
#include "driver/reports/compare/comparison.h"

#include <stdlib.h>
#include <sys/param.h>

// The chance that a row which has slowed by the whole margin is called the same.
static const double false_pass = 0.05;

// A change counts from this part of the margin on. So some verdict is true of every row, and sampling ends.
static const double part_of_margin = 0.5;

typedef struct signs {
  int with, against;
} signs;

static void add_sign(signs *count, bool is_with) {
  count->with += is_with;
  count->against += !is_with;
}

// The likelihood of the signs if most pairs fall on one side, over that if half do. If at most half do, the chance that
// this ever reaches 1/p is at most p (Ville's inequality), however often it is looked at.
static double evidence(signs count) {
  static const double majorities[] = {0.56, 0.64, 0.75, 0.87, 0.99};
  const size_t length = sizeof majorities / sizeof *majorities;
  double sum = 0;
  for (const double *majority = majorities; majority < majorities + length; majority++)
    sum += exp(count.with * log(2 * *majority) + count.against * log(2 - 2 * *majority));
  return sum / (double)length;
}

static double quotient(double after, double before) {
  return after == before ? 1 : after / before;
}

// The median over samples that followed each other, where the records keep those. NaN if all were disturbed.
static double ratio_of(const nm_record_row *before, const nm_record_row *after) {
  const int length = MIN(before->turn_sample_count, after->turn_sample_count);
  if (length == 0)
    return nm_row_is_disturbed(before) || nm_row_is_disturbed(after)
               ? NAN
               : quotient(after->time.median, before->time.median);
  double *ratios = nm_allocate(length, sizeof *ratios);
  int count = 0;
  for (int i = 0; i < length; i++) {
    ratios[count] = quotient(after->turn_samples[i], before->turn_samples[i]);
    count += !isnan(ratios[count]);
  }
  const double median = nm_estimate_median(ratios, count).median;
  free(ratios);
  return median;
}

// Of the new time to the old, in the order of the turns. Returns how many there are.
static int find_ratios(const nm_change *change, int first_turn, double *ratios) {
  int count = 0;
  for (int old = 0, new = 0; old < change->run_count[NM_OLD] && new < change->run_count[NM_NEW];) {
    const int lead = change->turns[NM_OLD][old] - change->turns[NM_NEW][new];
    const bool is_pair = lead == 0 && change->turns[NM_OLD][old] >= first_turn;
    const double ratio = is_pair ? ratio_of(change->runs[NM_OLD][old], change->runs[NM_NEW][new]) : NAN;
    if (!isnan(ratio))
      ratios[count++] = ratio;
    old += lead <= 0;
    new += lead >= 0;
  }
  return count;
}

void nm_judge_pairs(nm_change *change, int row_count, const nm_comparison *comparison) {
  const double margin = comparison->margin;
  // The first turn finds the rows, with one program after the other. On a CPU it is far noisier than those that follow.
  const int first_turn = comparison->takes_turns && nm_device_is_cpu(change->row->device_id) ? 2 : 1;
  double *ratios = nm_allocate(change->run_count[NM_OLD], sizeof *ratios);
  const double proof_of_same = 1 / false_pass, proof_of_change = row_count / NM_FALSE_ALARM;
  const double least_change = pow(1 + margin, part_of_margin);
  signs within = {0}, slower = {0}, faster = {0};
  change->pair_count = find_ratios(change, first_turn, ratios);
  change->ratio = nm_estimate_median(ratios, change->pair_count);
  change->margin = margin;
  change->kind = NM_CHANGE_NOT_ESTABLISHED;
  change->wants_pairs = true;
  for (int i = 0; i < change->pair_count && change->wants_pairs; i++) {
    add_sign(&within, ratios[i] < 1 + margin);
    add_sign(&slower, ratios[i] > least_change);
    add_sign(&faster, ratios[i] < 1 / least_change);
    if (evidence(slower) >= proof_of_change)
      change->kind = NM_CHANGE_SLOWER;
    else if (evidence(faster) >= proof_of_change)
      change->kind = NM_CHANGE_FASTER;
    else if (evidence(within) >= proof_of_same)
      change->kind = NM_CHANGE_SAME;
    // A row that passes but looks faster goes on, until that is proved or fades.
    change->wants_pairs = change->kind == NM_CHANGE_NOT_ESTABLISHED ||
                          (change->kind == NM_CHANGE_SAME && evidence(faster) >= proof_of_same);
  }
  free(ratios);
}
