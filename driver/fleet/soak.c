// A short test does not replace a long one.
#include "driver/fleet/judging.h"

// 0 without a soak: the short load of a plain `accept` has one window, and tests less memory.
static double soak_of(const nm_attempt *attempt) {
  double shortest = attempt->record_count ? INFINITY : 0;
  for (int r = 0; r < attempt->record_count; r++) {
    const nm_record *record = attempt->records[r];
    const bool is_soak = nm_fact_number(nm_record_lookup(record, "acceptance.windows")) > 1;
    shortest = fmin(shortest, is_soak ? fmax(0, nm_fact_number(nm_record_lookup(record, "acceptance.load_s"))) : 0);
  }
  return shortest;
}

static double longest_soak(const nm_node *node) {
  double longest = 0;
  NM_EACH (const nm_attempt, attempt, node->attempts, node->attempt_count)
    longest = fmax(longest, soak_of(attempt));
  return longest;
}

const char *nm_show_duration(nm_pool *pool, double seconds) {
  if (fmod(seconds, 3600) == 0)
    return nm_pool_format(pool, "%gh", seconds / 3600);
  return fmod(seconds, 60) == 0 ? nm_pool_format(pool, "%gm", seconds / 60) : nm_pool_format(pool, "%gs", seconds);
}

static void judge_node(nm_fleet *fleet, const nm_node *node) {
  nm_pool *pool = &fleet->pool;
  nm_attempt *latest = nm_latest(node);
  const double own = soak_of(latest), longest = longest_soak(node);
  const bool falls_short = nm_is_below(own, fleet->soak_seconds);
  if (!falls_short && !(own < longest))
    return;
  const char *ran = own > 0 ? nm_pool_format(pool, "a soak of %s", nm_show_duration(pool, own)) : "no soak";
  if (falls_short)
    nm_find(fleet, &latest->findings, NM_GRADE_INCOMPLETE, NULL, "it ran %s, where %s is required%s", ran,
            nm_show_duration(pool, fleet->soak_seconds),
            fleet->criteria->soak_seconds > 0 ? "" : ": the longest in the fleet, since --soak was not given");
  else
    nm_find(fleet, &latest->findings, NM_GRADE_WARN, NULL, "it ran %s, which replaces an attempt of %s", ran,
            nm_show_duration(pool, longest));
}

void nm_judge_soaks(nm_fleet *fleet) {
  fleet->soak_seconds = fleet->criteria->soak_seconds;
  for (int n = 0; n < fleet->node_count && !(fleet->criteria->soak_seconds > 0); n++)
    fleet->soak_seconds = fmax(fleet->soak_seconds, longest_soak(&fleet->nodes[n]));
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    if (nm_latest(node)->record_count)
      judge_node(fleet, node);
}
