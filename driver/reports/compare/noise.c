// How far two runs of one build may lie apart, and what that makes of a change. Shifts and noise are logarithms of
// times; noise is the standard deviation of a run's median. docs/compare.md explains the constants.
#include "driver/reports/compare/comparison.h"

#include "driver/support/groups.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <sys/param.h>

// A change counts from this part of the margin on, so that one of the whole margin is not missed by a hair.
static const double part_of_margin = 0.75;
// The least noise of any row, and of one whose launches the host issues one by one.
static const double least_noise = 0.003, least_stream_noise = 0.02;
// By so much a lone GPU row can jump between runs while its samples agree: by seconds per call up to a fraction of its
// time, and by more where the host issues the launches.
static const double jump_s = 0.4e-6, most_jump = 0.12, stream_jump = 0.17;
// The same for a call that is timed singly, whose time includes the host's launches. Only a call of many launches
// jumps so far, so a pass allows less.
static const double single_jump_s = 10e-6, passing_single_jump_s = 3e-6, most_single_jump = 0.25;
// A lone CPU row can have two speeds this far apart, by where its pages lie. That excuses no slowdown: it is only no
// proof.
static const double cpu_jump = 0.35;
// A CPU shares its caches, memory and power with much else, so whole runs drift. A single one cannot show by how much.
static const double cpu_drift_factor = 2, unknown_cpu_noise = 0.15;
// Beyond any drift: a factor between all the runs of a row's two sides, or one that most rows of a device have in
// common.
static const double gulf = 1.5, most_rows = 0.75;

enum {
  BORROWED_FREEDOM = 6, // what like rows add to a row's own degrees of freedom
  FEWEST_WITNESSES = 8, // for the noise of like rows
  FEWEST_AGREEING = 3,  // runs or rows that cannot all have jumped alike
};

// What is known from all rows of one device and kind of timing.
typedef struct setting {
  double noise;        // that is typical of them; NaN if they are too few
  double disturbance;  // the width of their widest intervals
  double shared_shift; // that most of them reach, or 0
  nm_groups variants;
  int row_count; // of the whole comparison
  double margin;
} setting;

static bool is_on_cpu(const nm_change *change) {
  return nm_device_is_cpu(change->row->device_id);
}

static bool is_streamed(const nm_change *change) {
  return !is_on_cpu(change) && nm_text_equal(change->result[NM_OLD].row->timing, "stream");
}

static double shift_of(const nm_change *change) {
  return log(change->result[NM_NEW].time.median / change->result[NM_OLD].time.median);
}

static int freedom_of(const nm_change *change) {
  return change->result[NM_OLD].run_count + change->result[NM_NEW].run_count - 2;
}

typedef struct own_noise {
  double within, between; // by the runs' samples, and by their medians
} own_noise;

static own_noise own_noise_of(const nm_change *change) {
  own_noise own = {0};
  for (int side = 0; side < NM_SIDES; side++) {
    double *errors = nm_allocate(change->run_count[side], sizeof *errors);
    int count = 0;
    for (int i = 0; i < change->run_count[side]; i++) {
      const nm_estimate time = change->runs[side][i]->time;
      if (!nm_estimate_known(time) || nm_row_is_disturbed(change->runs[side][i]))
        continue;
      errors[count++] = fmax(0, nm_estimate_log_error(time));
      own.between = hypot(own.between, log(time.median / change->result[side].time.median));
    }
    own.within = fmax(own.within, nm_estimate_median(errors, count).median);
    free(errors);
  }
  own.between /= sqrt(MAX(1, freedom_of(change)));
  return own;
}

static double jump_of(const nm_change *change, bool may_pass) {
  if (is_on_cpu(change))
    return may_pass ? 0 : cpu_jump;
  const double time = change->result[NM_OLD].time.median;
  if (nm_text_equal(change->result[NM_OLD].row->timing, "single"))
    return fmin(most_single_jump, (may_pass ? passing_single_jump_s : single_jump_s) / time);
  return is_streamed(change) ? stream_jump : fmin(most_jump, jump_s / time);
}

// Repeated runs show a row's noise directly. Otherwise its shift is set against the previous one of the same variant:
// a real change moves many rows alike, and noise does not. NaN if there is neither.
static double witnessed_noise(const nm_change *change, const nm_group *variant) {
  static const double median_normal_deviation = 0.6745;
  if (freedom_of(change))
    return own_noise_of(change).between;
  if (variant->count < 2)
    return NAN;
  // The difference involves four runs' medians, so it has twice the noise of one.
  const double noise =
      fabs(shift_of(change) - shift_of(variant->item[variant->count - 2])) / 2 / median_normal_deviation;
  return is_on_cpu(change) ? cpu_drift_factor * noise : noise;
}

// When something else takes the device for a while, it scatters the samples of some rows and slows all the samples of
// others, whose intervals stay narrow. So no change counts that is smaller than the widest twentieth of the intervals.
static void survey(setting *like, const nm_group *changes) {
  double *noises = nm_allocate(changes->count, 3 * sizeof *noises), *widths = noises + changes->count;
  double *shifts = widths + changes->count;
  int witnesses = 0;
  for (int i = 0; i < changes->count; i++) {
    const nm_change *change = changes->item[i];
    const int place = nm_groups_add(&like->variants, change, "%s", change->row->variant);
    noises[witnesses] = witnessed_noise(change, &like->variants.group[place]);
    witnesses += !isnan(noises[witnesses]);
    widths[i] = 4 * own_noise_of(change).within; // two standard errors each way
    shifts[i] = shift_of(change);
  }
  like->noise = witnesses >= FEWEST_WITNESSES ? nm_estimate_median(noises, witnesses).median : NAN;
  nm_sort_rising(widths, changes->count);
  like->disturbance = widths[changes->count - 1 - changes->count / 20];
  nm_sort_rising(shifts, changes->count);
  const int few = (int)((1 - most_rows) * changes->count);
  if (changes->count >= FEWEST_WITNESSES)
    like->shared_shift = fmax(0, shifts[few]) + fmin(0, shifts[changes->count - 1 - few]);
  free(noises);
}

// Enough runs to show its own noise, whatever the other rows' is.
static bool has_own_evidence(const nm_change *change) {
  return MIN(change->result[NM_OLD].run_count, change->result[NM_NEW].run_count) >= FEWEST_AGREEING;
}

// The logarithm of the factor between the nearest runs of the two sides, or between their intervals if they are single.
// It is negative where they overlap.
static double gap_of(const nm_change *change) {
  const int slow = shift_of(change) > 0 ? NM_NEW : NM_OLD;
  double least_slow = INFINITY, most_fast = 0;
  for (int side = 0; side < NM_SIDES; side++)
    for (int i = 0; i < change->run_count[side]; i++) {
      const nm_estimate time = change->runs[side][i]->time;
      const bool is_single = change->result[side].run_count == 1;
      if (nm_row_is_disturbed(change->runs[side][i]))
        continue;
      if (side == slow)
        least_slow = fmin(least_slow, is_single ? fmin(time.low, time.median) : time.median);
      else
        most_fast = fmax(most_fast, is_single ? fmax(time.high, time.median) : time.median);
    }
  return log(least_slow / most_fast);
}

static bool is_beyond_doubt(const nm_change *change, const setting *like) {
  const bool is_shared = like->shared_shift * copysign(1, shift_of(change)) > log(gulf);
  const double least_gap = is_shared ? log1p(cpu_jump) : has_own_evidence(change) ? 2 * log(gulf) : INFINITY;
  return gap_of(change) > fmax(least_gap, log1p(like->margin));
}

// Whether most rows of the same variant moved the same way or, on a GPU, other runs did. A CPU row can keep its speed
// through a whole batch of runs.
static bool is_corroborated(const nm_change *change, const setting *like) {
  if (!is_on_cpu(change) && has_own_evidence(change))
    return true;
  const nm_group *variant = nm_groups_find(&like->variants, "%s", change->row->variant);
  int agreeing = 0;
  for (int i = 0; i < variant->count; i++)
    agreeing += shift_of(variant->item[i]) * copysign(1, shift_of(change)) > part_of_margin * like->margin;
  return agreeing >= FEWEST_AGREEING && 2 * agreeing > variant->count;
}

// How far noise alone may move a row: in 19 of 20 comparisons, and in all but a false alarm.
typedef struct reach {
  double likely, extreme;
} reach;

static reach reach_of(const nm_change *change, const setting *like, double least_noise_assumed, int borrowed_freedom) {
  const own_noise own = own_noise_of(change);
  const double least = fmax(least_noise_assumed, is_streamed(change) ? least_stream_noise : least_noise);
  const double error = fmax(least, fmax(own.within, own.between)) *
                       sqrt(1.0 / change->result[NM_OLD].run_count + 1.0 / change->result[NM_NEW].run_count);
  const int freedom = borrowed_freedom + freedom_of(change);
  return (reach){nm_student_quantile(0.025, freedom) * error,
                 nm_student_quantile(NM_FALSE_ALARM / like->row_count, freedom) * error};
}

// Other rows can sharpen a row's own evidence, but never blunt it.
static reach noise_of(const nm_change *change, const setting *like) {
  const bool is_unknown = isnan(like->noise) && is_on_cpu(change) && freedom_of(change) < 2 * (FEWEST_AGREEING - 1);
  reach shared = reach_of(change, like, is_unknown ? unknown_cpu_noise : like->noise, BORROWED_FREEDOM);
  shared.extreme = fmax(shared.extreme, like->disturbance);
  if (!has_own_evidence(change))
    return shared;
  const reach own = reach_of(change, like, 0, 0);
  return (reach){fmin(own.likely, shared.likely), fmin(own.extreme, shared.extreme)};
}

static void judge(nm_change *change, const setting *like) {
  const reach noise = noise_of(change, like);
  const double jump = jump_of(change, false), shift = shift_of(change);
  change->ratio = (nm_estimate){exp(shift), exp(shift - noise.likely), exp(shift + noise.likely)};
  change->margin = fmax(like->margin, jump_of(change, true));
  const bool is_beyond_noise = fabs(shift) > fmax(noise.extreme, part_of_margin * log1p(like->margin)) &&
                               (fabs(shift) > log1p(jump) || is_corroborated(change, like));
  if (is_beyond_noise || is_beyond_doubt(change, like))
    change->kind = shift > 0 ? NM_CHANGE_SLOWER : NM_CHANGE_FASTER;
  else
    change->kind = change->ratio.high < 1 + change->margin ? NM_CHANGE_SAME : NM_CHANGE_NOT_ESTABLISHED;
}

void nm_judge_changes(nm_change *const *changes, int count, double margin) {
  nm_groups kinds = {0};
  for (int i = 0; i < count; i++) {
    nm_change *change = changes[i];
    if (isfinite(shift_of(change)))
      nm_groups_add(&kinds, change, "%s\t%s\t%d", change->device, change->row->backend, is_streamed(change));
    else // A time of 0 is below the clock's step.
      change->kind = change->result[NM_NEW].time.median < jump_s ? NM_CHANGE_SAME : NM_CHANGE_NOT_ESTABLISHED;
  }
  for (int i = 0; i < kinds.count; i++) {
    setting like = {.row_count = count, .margin = margin};
    survey(&like, &kinds.group[i]);
    for (int j = 0; j < kinds.group[i].count; j++)
      judge(kinds.group[i].item[j], &like);
    nm_groups_free(&like.variants);
  }
  nm_groups_free(&kinds);
}
