// When one rank fails, all the others fail with it. Each record says how, and the plainest evidence names the cause.
#include "driver/fleet/network/network.h"

#include <signal.h>

// In rising order of how surely it marks the rank itself.
typedef enum {
  NO_EVIDENCE,
  FAILED_WHILE_WAITING,
  HEARD_NOBODY,
  LEFT_NO_END,
  HUNG_WHILE_WAITING,
  CERTAIN,
  EVIDENCE_COUNT
} evidence;

typedef struct symptom {
  evidence weight;
  nm_grade grade;
  const char *text;
} symptom;

static const char *stop_fact(const nm_record *record, const char *name) {
  return nm_record_lookup(record, "end.stop.%s", name);
}

static bool stop_is(const nm_record *record, const char *name, const char *value) {
  return nm_text_equal(stop_fact(record, name), value);
}

// A library that loses its peer may abort, or exit.
static symptom diagnose_failure(const nm_record *record) {
  const double signal = nm_fact_number(stop_fact(record, "signal"));
  const bool is_own = stop_is(record, "activity", "own-work") || (signal > 0 && signal != SIGABRT && signal != SIGPIPE);
  return (symptom){is_own ? CERTAIN : FAILED_WHILE_WAITING, NM_GRADE_INCOMPLETE, stop_fact(record, "reason")};
}

// A worker that polls calls the roll before its time is out, unless it hangs itself.
static symptom diagnose(nm_pool *pool, const nm_record *record) {
  if (record->defect)
    return (symptom){LEFT_NO_END, NM_GRADE_TIMEOUT, nm_pool_format(pool, "it died or froze: %s", record->defect)};
  if (*stop_fact(record, "lost_links"))
    return (symptom){CERTAIN, NM_GRADE_HARDWARE,
                     nm_pool_format(pool, "the link of %s went down", stop_fact(record, "lost_links"))};
  if (stop_is(record, "frozen", "true"))
    return (symptom){CERTAIN, NM_GRADE_TIMEOUT, "its process was stopped, or its host froze"};
  if (stop_is(record, "cause", "timeout") && !stop_is(record, "activity", "blocked"))
    return (symptom){stop_is(record, "activity", "own-work") ? CERTAIN : HUNG_WHILE_WAITING, NM_GRADE_TIMEOUT,
                     "it hung, and the other ranks waited for it"};
  if (stop_is(record, "cause", "died") || stop_is(record, "cause", "error"))
    return diagnose_failure(record);
  if (stop_is(record, "answered", "0") && !stop_is(record, "asked", "0"))
    return (symptom){HEARD_NOBODY, NM_GRADE_TIMEOUT, "it could reach no other host"};
  return (symptom){.weight = NO_EVIDENCE};
}

// A symptom that most ranks share marks none of them. Of two, neither can be cleared. Before the ranks have met, even
// a crash that most share is the launcher's or the library's.
static evidence choose_evidence(const nm_launch *launch, const symptom *symptoms) {
  int holders[EVIDENCE_COUNT] = {0};
  for (int r = 0; r < launch->count; r++)
    holders[symptoms[r].weight]++;
  evidence best = CERTAIN;
  for (; best > NO_EVIDENCE; best--) {
    const bool is_rare = 2 * holders[best] <= launch->count || (best == HEARD_NOBODY && launch->count == 2);
    if (holders[best] && ((best == CERTAIN && launch->size) || is_rare))
      break;
  }
  return best;
}

static const char *describe_common_end(nm_pool *pool, const nm_launch *launch) {
  if (launch->count < launch->size)
    return nm_pool_format(pool, "only %d of its %d ranks left a record", launch->count, launch->size);
  NM_EACH (const nm_rank, rank, launch->ranks, launch->count)
    if (*stop_fact(rank->record, "reason") || rank->record->defect)
      return nm_pool_format(pool, "no rank stands out, and %s says: %s", rank->record->host,
                            rank->record->defect ? rank->record->defect : stop_fact(rank->record, "reason"));
  return "its records do not fit together";
}

void nm_judge_breakdown(nm_fleet *fleet, nm_network_test *test) {
  const nm_launch *launch = test->launch;
  nm_pool *pool = &fleet->pool;
  symptom *symptoms = nm_pool_allocate(pool, launch->count, sizeof *symptoms);
  for (int r = 0; r < launch->count; r++)
    symptoms[r] = diagnose(pool, launch->ranks[r].record);
  const evidence chosen = choose_evidence(launch, symptoms);
  const char *cause = chosen ? NULL : describe_common_end(pool, launch);
  for (int r = 0; r < launch->count && chosen; r++) {
    const nm_rank *rank = &launch->ranks[r];
    if (symptoms[r].weight != chosen)
      continue;
    const double round = nm_fact_number(stop_fact(rank->record, "round"));
    nm_find(fleet, &test->of_rank[r], symptoms[r].grade, NULL, "it broke off the network test%s%s: %s",
            rank->number < 0 ? "" : nm_pool_format(pool, " as rank %d", rank->number),
            round > 0 ? nm_pool_format(pool, ", in round %.0f", round) : "", symptoms[r].text);
    cause = cause ? cause : nm_pool_format(pool, "run it again, without %s or after its repair", rank->record->host);
  }
  nm_find(fleet, &test->findings, NM_GRADE_INCOMPLETE, NULL, "the network test of %s %s: %s", launch->started,
          launch->size ? "did not finish" : "could not start", cause);
}
