#include "driver/reports/answers.h"

#include "driver/reports/numbers.h"
#include "driver/reports/published/published.h"
#include "driver/support/text.h"

#include <string.h>

typedef struct inquiry {
  nm_pool *pool;
  const nm_machine *machine;
  const nm_platform *platform;
} inquiry;

// Asks for the fastest of nestmark's own tuned variants.
static const char best_tuned[] = "";

// A variant that did not pass, or was disturbed, answers nothing.
static bool can_answer(const inquiry *of, const nm_result *result) {
  return result->platform == of->platform && nm_row_is_default(result->row) && nm_estimate_known(result->time) &&
         !(result->flags & NM_FLAG_DISTURBED);
}

static const nm_result *find_variant(const inquiry *of, const nm_lineup *at, const char *variant) {
  const nm_result *found = NULL;
  for (int i = 0; i < at->count; i++) {
    const nm_result *result = at->results[i];
    const bool fits = variant == best_tuned ? nm_text_equal(result->row->role, "tuned")
                                            : nm_text_equal(result->row->variant, variant);
    if (fits && can_answer(of, result) && nm_result_beats(result, found))
      found = result;
  }
  return found;
}

// A time without an interval could be anything.
static bool differ(const nm_result *a, const nm_result *b) {
  return a->time.high < b->time.low || b->time.high < a->time.low;
}

static nm_estimate speedup(const nm_result *result, const nm_result *over) {
  return nm_estimate_ratio(over->time, result->time);
}

static const char *show_ratio(const inquiry *of, nm_estimate ratio) {
  return nm_show_distinct_ratio(of->pool, ratio.median);
}

static bool is_soa(const nm_result *result) {
  const char *variant = result->row->variant;
  return strncmp(variant, "soa", strlen("soa")) == 0 || strncmp(variant, "split", strlen("split")) == 0;
}

static const char *with_layout(const inquiry *of, const nm_result *result) {
  return nm_pool_format(of->pool, "%s (%s)", is_soa(result) ? "SoA" : "AoS", result->row->variant);
}

static const char *describe_layouts(const inquiry *of, const nm_result *aos, const nm_result *soa) {
  const nm_result *winner = nm_result_beats(soa, aos) ? soa : aos, *loser = winner == soa ? aos : soa;
  if (!differ(aos, soa))
    return nm_pool_format(of->pool, "no difference between %s and %s", with_layout(of, aos), with_layout(of, soa));
  return nm_pool_format(of->pool, "%s wins, by %s over %s", with_layout(of, winner),
                        show_ratio(of, speedup(winner, loser)), with_layout(of, loser));
}

static const char *describe_mappings(const inquiry *of, const nm_lineup *at, const nm_result *best) {
  const nm_result *first = find_variant(of, at, "independent");
  if (!first || !best)
    return "";
  if (best == first || !differ(best, first))
    return "no other classic mapping beats a thread per AoS row (independent)";
  const char *ties = "";
  for (int i = 0; i < at->count; i++) {
    const nm_result *other = at->results[i];
    if (other != best && can_answer(of, other) && nm_text_equal(other->row->role, "classic") && !differ(best, other))
      ties = nm_text_join(of->pool, ties, ", ", other->row->variant);
  }
  return nm_pool_format(of->pool, "the best classic mapping is %s, %s over independent%s%s", with_layout(of, best),
                        show_ratio(of, speedup(best, first)), *ties ? ", with no difference from " : "", ties);
}

static const char *answer_reshuffle(const inquiry *of, const nm_topic *topic) {
  for (int size = topic->count - 1; size >= 0; size--) {
    const nm_lineup *at = &topic->cases[size];
    const nm_result *by_layout[2] = {0}, *classic = NULL;
    for (int i = 0; i < at->count; i++) {
      const nm_result *result = at->results[i];
      if (can_answer(of, result) && nm_result_beats(result, by_layout[is_soa(result)]))
        by_layout[is_soa(result)] = result;
      if (can_answer(of, result) && nm_text_equal(result->row->role, "classic") && nm_result_beats(result, classic))
        classic = result;
    }
    if (by_layout[0] && by_layout[1])
      return nm_pool_format(of->pool, "Reshuffle at %s: %s.", nm_show_size(of->pool, at->size),
                            nm_text_join(of->pool, describe_layouts(of, by_layout[0], by_layout[1]), "; ",
                                         describe_mappings(of, at, classic)));
  }
  return "";
}

// Two variants at one size.
typedef struct duel {
  const nm_result *ours, *theirs;
} duel;

// At the largest size that has both, or the smallest. Both are NULL if there is none.
static duel find_duel(const inquiry *of, const nm_topic *topic, const char *ours, const char *theirs, bool largest) {
  for (int i = 0; i < topic->count; i++) {
    const nm_lineup *at = &topic->cases[largest ? topic->count - 1 - i : i];
    const duel found = {find_variant(of, at, ours), find_variant(of, at, theirs)};
    if (found.ours && found.theirs && nm_estimate_known(speedup(found.ours, found.theirs)))
      return found;
  }
  return (duel){0};
}

// "triad" for for.triad.
static const char *short_name(const nm_result *result) {
  const char *dot = strchr(result->row->benchmark, '.');
  return dot ? dot + 1 : result->row->benchmark;
}

typedef enum { WINS, LOSES, TIES, OUTCOMES } outcome;

static outcome outcome_of(duel fight) {
  return !differ(fight.ours, fight.theirs) ? TIES : nm_result_beats(fight.ours, fight.theirs) ? WINS : LOSES;
}

static const char *answer_launch_modes(const inquiry *of, const nm_topic *family, int length) {
  static const char *const verdicts[] = {"grid-stride wins for", "dynamic blocks win for", "no difference for"};
  const char *cases[OUTCOMES] = {"", "", ""}, *text = "";
  NM_EACH (const nm_topic, topic, family, length) {
    const duel ends[] = {find_duel(of, topic, "grid-stride", "dynamic-blocks", false),
                         find_duel(of, topic, "grid-stride", "dynamic-blocks", true)};
    for (int end = 0; end < 2 && ends[end].ours && (end == 0 || ends[1].ours != ends[0].ours); end++) {
      const duel fight = ends[end];
      const outcome result = outcome_of(fight);
      const char *size = nm_show_size(of->pool, fight.ours->row->size);
      const nm_estimate ratio = result == WINS ? speedup(fight.ours, fight.theirs) : speedup(fight.theirs, fight.ours);
      const bool repeats_body = end == 1 && outcome_of(ends[0]) == result;
      cases[result] = repeats_body ? nm_text_join(of->pool, cases[result], " and ", size)
                                   : nm_text_join(of->pool, cases[result], ", ",
                                                  nm_text_join(of->pool, short_name(fight.ours), " at ", size));
      if (result != TIES)
        cases[result] = nm_pool_format(of->pool, "%s (%s)", cases[result], show_ratio(of, ratio));
    }
  }
  for (outcome result = 0; result < OUTCOMES; result++)
    if (*cases[result])
      text = nm_text_join(of->pool, text, "; ", nm_text_join(of->pool, verdicts[result], " ", cases[result]));
  return *text ? nm_pool_format(of->pool, "Launch modes: %s.", text) : "";
}

// One pair of variants over a family.
typedef struct tournament {
  int count, outcomes[OUTCOMES];
  nm_estimate mean, best;
  duel best_duel;
} tournament;

static tournament hold_tournament(const inquiry *of, const nm_topic *family, int length, const char *ours,
                                  const char *theirs, bool largest) {
  tournament all = {0};
  nm_estimate *ratios = nm_pool_allocate(of->pool, length, sizeof *ratios);
  NM_EACH (const nm_topic, topic, family, length) {
    const duel fight = find_duel(of, topic, ours, theirs, largest);
    if (!fight.ours)
      continue;
    const nm_estimate ratio = ratios[all.count++] = speedup(fight.ours, fight.theirs);
    all.outcomes[outcome_of(fight)]++;
    if (outcome_of(fight) == WINS && ratio.median > all.best.median) {
      all.best = ratio;
      all.best_duel = fight;
    }
  }
  all.mean = nm_estimate_geometric_mean(ratios, all.count);
  return all;
}

static const char *show_mean(const inquiry *of, const tournament *all) {
  const bool differs = all->outcomes[TIES] < all->count && !(all->mean.low <= 1 && 1 <= all->mean.high);
  return differs ? nm_pool_format(of->pool, "a speedup of %s", show_ratio(of, all->mean)) : "no difference";
}

static const char *answer_reductions(const inquiry *of, const nm_topic *family, int length) {
  const tournament large = hold_tournament(of, family, length, best_tuned, "fold", true);
  const tournament small = hold_tournament(of, family, length, best_tuned, "fold", false);
  if (!large.count)
    return "";
  const char *figures = small.mean.median == large.mean.median
                            ? show_mean(of, &large)
                            : nm_pool_format(of->pool, "%s at the smallest sizes and %s at the largest",
                                             show_mean(of, &small), show_mean(of, &large));
  const char *mean = large.count > 1 ? nm_pool_format(of->pool, ", in the mean of %d", large.count) : "";
  return nm_pool_format(of->pool, "Against the fold, the tuned reductions give %s%s.", figures, mean);
}

// What one step of the tiler buys: `tiled` against the variant that lacks it.
static const char *answer_step(const inquiry *of, const nm_topic *family, int length, const char *step,
                               const char *without) {
  const tournament all = hold_tournament(of, family, length, "tiled", without, true);
  if (all.count < 2)
    return all.count ? nm_pool_format(of->pool, "%s gives %s.", step, show_mean(of, &all)) : "";
  if (all.outcomes[TIES] == all.count)
    return nm_pool_format(of->pool, "%s gives no difference in any of %d kernels.", step, all.count);
  const char *details = "";
  if (all.outcomes[WINS])
    details = nm_pool_format(of->pool, "%d faster (%s %s)", all.outcomes[WINS], short_name(all.best_duel.ours),
                             show_ratio(of, all.best));
  if (all.outcomes[LOSES])
    details = nm_text_join(of->pool, details, ", ", nm_pool_format(of->pool, "%d slower", all.outcomes[LOSES]));
  if (all.outcomes[TIES])
    details = nm_text_join(of->pool, details, ", ", nm_pool_format(of->pool, "%d no different", all.outcomes[TIES]));
  return nm_pool_format(of->pool, "%s gives %s in the mean of %d kernels; %s.", step, show_mean(of, &all), all.count,
                        details);
}

static void add(nm_answers *answers, const char *sentence) {
  if (*sentence)
    answers->sentence[answers->count++] = sentence;
}

nm_answers nm_find_answers(nm_pool *pool, const nm_machine *machine, const nm_platform *platform) {
  const inquiry *of = &(inquiry){pool, machine, platform};
  nm_answers answers = {0};
  for (int first = 0, length; first < machine->topic_count; first += length) {
    const nm_topic *family = &machine->topics[first];
    length = nm_family_length(machine, first);
    if (nm_text_equal(family->family, "reshuffle")) {
      add(&answers, answer_reshuffle(of, family));
    } else if (nm_text_equal(family->family, "for")) {
      add(&answers, answer_launch_modes(of, family, length));
    } else if (nm_text_equal(family->family, "reduce")) {
      add(&answers, answer_reductions(of, family, length));
    } else if (nm_text_equal(family->family, "poly")) {
      add(&answers, answer_step(of, family, length, "Tiling", "plain"));
      add(&answers, answer_step(of, family, length, "The effective grid", "tiled-full-grid"));
      add(&answers, answer_step(of, family, length, "The barrier pass", "tiled-all-barriers"));
    }
  }
  add(&answers, nm_judge_normality(pool, machine, platform));
  return answers;
}
