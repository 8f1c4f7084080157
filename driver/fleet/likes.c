// A figure is an outlier by its gap to the median and by its robust score together: the gap alone would blame a wide
// fleet, and the score alone a tight one.
#include "driver/fleet/judging.h"

static const double OUTLYING_SCORE = 3.5;                   // Iglewicz and Hoaglin's
static const double DEVIATION_PER_MEDIAN_DISTANCE = 1.4826; // of a normal distribution
static const double FAR_ABOVE_MEDIAN = 1.25;

void nm_like_summarise(nm_like *like) {
  nm_sort_rising(like->rates, like->count);
  like->median = nm_estimate_median(like->rates, like->count).median;
  double *distances = nm_allocate(like->count, sizeof *distances);
  for (int f = 0; f < like->count; f++)
    distances[f] = fabs(like->rates[f] - like->median);
  like->deviation = DEVIATION_PER_MEDIAN_DISTANCE * nm_estimate_median(distances, like->count).median;
  free(distances);
}

// Where half the devices are slow none stands out, but a wide gap is still worth a look.
nm_grade nm_like_grade(const nm_like *like, double rate) {
  const double shortfall = like->median - rate;
  const double gap = shortfall / like->median;
  const bool stands_out = like->count >= NM_FEWEST_TO_COMPARE && shortfall >= OUTLYING_SCORE * like->deviation;
  if (gap >= NM_GAP_TO_FAIL)
    return stands_out ? NM_GRADE_SLOW : NM_GRADE_WARN;
  return stands_out && gap >= NM_GAP_TO_WARN ? NM_GRADE_WARN : NM_GRADE_PASS;
}

double nm_like_lead(const nm_like *like) {
  const double best = like->rates[like->count - 1];
  const bool is_far = best > FAR_ABOVE_MEDIAN * like->median && best > like->median + OUTLYING_SCORE * like->deviation;
  return is_far ? best / like->median : 0;
}
