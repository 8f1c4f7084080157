#include "driver/fabric/procedure.h"

#include "driver/fabric/schedule.h"
#include "driver/support/memory.h"
#include "suite/inputs.h"

#include <inttypes.h>
#include <math.h>
#include <nestmark/indices.h>
#include <stdlib.h>

enum { SIZE_STEP = 8, FEWEST_SAMPLES = 3, SMALLEST_WORDS = NM_SMALLEST_BYTES / sizeof(uint32_t) };

// A burst is shortened by this factor at a time, until its messages fit any first-level cache.
enum { BURST_STEP = 4, CACHED_BYTES = 16 << 10 };

// A sample should last the first of these. If it lasts the second anyway, fewer are taken.
static const double SAMPLE_SECONDS = 2e-3, LONG_SAMPLE_SECONDS = 20e-3;

// A rank whose best rate is below this share of the median is tested again.
static const double SUSPECT_SHARE = 0.96;

typedef struct procedure {
  const nm_team *team;
  const nm_transport *via;
  int ranks, round;
  uint64_t tests; // so far: it seeds the payloads
  double least_sending_s, least_receiving_s;
} procedure;

// How many calls make a sample, and how many samples a row. All ranks agree on it. It starts as {0}.
typedef struct pace {
  int calls, samples;
  int burst; // calls in a row. After each burst the clock stops, and its messages are checked to make room for the next
} pace;

typedef struct test {
  nm_exchange exchange;
  int64_t words;
  int peer;   // NM_IDLE where this rank has none, as in a collective
  bool leads; // it serves, or sends, and writes the row
  nm_expectation expected;
  nm_damage damage;
  bool was_disturbed; // in the last sample
} test;

static bool is_collective(const test *of) {
  return of->exchange >= NM_ALL_REDUCE;
}

static bool is_idle(const test *of) {
  return !is_collective(of) && of->peer == NM_IDLE;
}

static bool receives(const test *of) {
  return !is_idle(of) && !(of->exchange == NM_ONE_WAY && of->leads);
}

// The weights of ranks 0 to N - 1 are the odd numbers, whose sum is N squared.
static void prepare_payloads(procedure *run, test *of) {
  const uint32_t ranks = run->ranks;
  const int rank = run->team->rank;
  const uint64_t key = nm_random_bits(run->round, run->tests++);
  run->team->begin_own_work(run->round);
  of->expected = (nm_expectation){{key, 1, 2 * of->peer + 1}, .parts = 1, .words = of->words};
  if (of->exchange == NM_ALL_REDUCE)
    of->expected.payload = (nm_payload){key, ranks, ranks * ranks};
  if (of->exchange == NM_ALL_TO_ALL)
    of->expected = (nm_expectation){{key, 1, 1}, .parts = ranks, .words = of->words, .first = rank * of->words};
  if (!is_idle(of))
    run->via->memory->fill(run->via->out, of->expected.parts * of->words, (nm_payload){key, 1, 2 * rank + 1});
}

static void exchange(const nm_transport *via, const test *of, int calls) {
  if (of->exchange == NM_PING_PONG)
    via->ping_pong(via, of->peer, of->leads, of->words, calls);
  else if (of->exchange == NM_ALL_REDUCE)
    via->all_reduce(via, of->words, calls);
  else if (of->exchange == NM_ALL_TO_ALL)
    via->all_to_all(via, of->words, calls);
  else
    via->stream(via, of->peer, of->leads || of->exchange == NM_BOTH_WAYS, receives(of), of->words, calls);
}

// Damages the last two words that arrived.
static void inject(const procedure *run, int64_t words) {
  const nm_fault fault = run->team->fault;
  uint32_t *end = run->via->in + words - 2;
  uint32_t held[2];
  if (fault == NM_NO_FAULT || fault == NM_FAULT_SKIP)
    return;
  run->via->memory->copy(held, end, 2);
  const uint32_t damaged[][2] = {[NM_FAULT_LAST] = {held[0], NM_UNRECEIVED},
                                 [NM_FAULT_SWAP] = {held[1], held[0]},
                                 [NM_FAULT_NAN] = {held[0], 0x7FC00000}};
  run->via->memory->copy(end, damaged[fault], 2);
}

static void check_burst(const procedure *run, test *of, int calls) {
  run->team->begin_own_work(run->round);
  if (!receives(of))
    return;
  of->expected.copies = calls;
  inject(run, calls * of->expected.parts * of->words);
  const nm_damage damage = run->via->memory->check(run->via->in, of->expected);
  if (!of->damage.count)
    of->damage = damage;
}

// Waits for the ranks that this one exchanges messages with.
static void meet(const nm_team *team, const test *of) {
  if (is_collective(of))
    team->barrier();
  else if (!is_idle(of))
    team->swap(of->peer, 0);
}

// Returns the seconds of all the calls. All pairs start together, so that they compete for the uplinks. Checking takes
// processor time and memory bandwidth, so it waits for the ranks that are still at work.
static double take_sample(const procedure *run, test *of, pace by) {
  const nm_team *team = run->team;
  double seconds = 0;
  team->start_watching();
  team->barrier();
  for (int left = by.calls; left > 0; left -= by.burst) {
    const int calls = (int)nm_min(left, by.burst);
    if (left < by.calls)
      meet(team, of);
    const double start = team->now();
    if (!is_idle(of) && team->fault != NM_FAULT_SKIP)
      exchange(run->via, of, calls);
    seconds += team->now() - start;
    if (calls < left) {
      meet(team, of);
    } else {
      team->barrier();
      of->was_disturbed = team->was_disturbed();
    }
    check_burst(run, of, calls);
  }
  return seconds;
}

// The seconds of a sample in the fastest pair, or in a collective. All ranks learn them.
static double try_pace(const procedure *run, test *of, pace by) {
  const double own = take_sample(run, of, by);
  double shortest = is_collective(of) ? own : of->leads ? -own : -INFINITY;
  run->team->maximum(&shortest, 1);
  return fabs(shortest);
}

// Where the processor copies the messages, a long burst is timed on its cache misses; elsewhere a short one is timed on
// its start and end. So the fastest is taken. Rounds between hosts never pause, since they must load the uplinks.
static int find_burst(const procedure *run, test *of, pace whole, double least_seconds) {
  const int64_t bytes = of->expected.parts * of->words * (int64_t)sizeof(uint32_t);
  int best = whole.calls;
  if (!run->via->passes_through_cache || (run->round > 0 && !run->team->is_on_one_host))
    return best;
  for (pace by = whole; by.burst > 1 && by.burst * bytes > CACHED_BYTES;) {
    by.burst = (int)nm_max(1, by.burst / BURST_STEP);
    const double seconds = try_pace(run, of, by);
    best = seconds < least_seconds ? by.burst : best;
    least_seconds = fmin(least_seconds, seconds);
  }
  return best;
}

// The first try only opens the connections.
static pace find_pace(const procedure *run, test *of) {
  const int64_t most = nm_min(run->via->most_messages, run->via->room / nm_max(1, of->expected.parts * of->words));
  pace by = {.calls = 1, .burst = 1};
  try_pace(run, of, by);
  double seconds = try_pace(run, of, by);
  while (by.calls < most && 2 * seconds < SAMPLE_SECONDS) {
    by.calls = (int)fmin((double)most, ceil(by.calls * SAMPLE_SECONDS / seconds));
    by.burst = by.calls;
    seconds = try_pace(run, of, by);
  }
  by.burst = find_burst(run, of, by, seconds);
  by.samples = seconds < LONG_SAMPLE_SECONDS ? NM_FABRIC_SAMPLES : FEWEST_SAMPLES;
  return by;
}

static void report_damage(const procedure *run, const test *of, nm_fabric_row row) {
  const nm_damage *damage = &of->damage;
  row.status = NM_STATUS_WRONG;
  row.peer = of->exchange == NM_ALL_TO_ALL ? (int)damage->part : of->peer;
  nm_fail(&row.reason,
          "word %" PRId64 " is 0x%08" PRIx32 ", expected 0x%08" PRIx32 ": bits 0x%" PRIx32
          " differ; wrong words in this sample: %llu",
          damage->index, damage->got, damage->expected, damage->got ^ damage->expected, damage->count);
  run->team->report(run->via, &row);
}

// A collective takes as long as its slowest rank. Returns whether every rank's messages were right.
static bool agree_on_collective(const procedure *run, const test *of, nm_fabric_row *row) {
  double any_damage = (double)of->damage.count;
  run->team->maximum(row->samples, row->sample_count);
  run->team->maximum(&any_damage, 1);
  return any_damage == 0;
}

// Returns the seconds of a call, as the leading rank measured them; NaN if there is no validated figure.
static double run_test(procedure *run, test of, pace *agreed) {
  const nm_team *team = run->team;
  prepare_payloads(run, &of);
  if (!agreed->calls)
    *agreed = find_pace(run, &of);
  nm_fabric_row row = {of.exchange,   NM_STATUS_PASS,
                       run->round,    of.peer,
                       run->ranks,    of.expected.parts * of.words * (int64_t)sizeof(uint32_t),
                       agreed->calls, .sample_count = agreed->samples};
  int disturbed = 0;
  for (int s = 0; s < row.sample_count; s++) {
    row.samples[s] = take_sample(run, &of, *agreed) / row.calls / (of.exchange == NM_PING_PONG ? 2 : 1);
    disturbed += of.was_disturbed;
  }
  if (is_idle(&of))
    return NAN;
  // Samples are not taken again: all ranks would have to wait, and among thousands one is always disturbed.
  if (!is_collective(&of) && run->via->passes_through_cache)
    row.is_disturbed = 2 * fmax(disturbed, team->swap(of.peer, disturbed)) > row.sample_count;
  if (of.damage.count)
    report_damage(run, &of, row);
  const double own = of.damage.count ? NAN : nm_estimate_median(row.samples, row.sample_count).median;
  const double other =
      is_collective(&of) ? (agree_on_collective(run, &of, &row) ? own : NAN) : team->swap(of.peer, own);
  if (isnan(own) || isnan(other))
    return NAN;
  if (of.leads)
    team->report(run->via, &row);
  return of.leads ? own : other;
}

// The host that comes first leads, so that all streams cross a cut in the same direction.
static test pair_test(const procedure *run, const int *partner, nm_exchange kind, int64_t words, bool reverses) {
  const nm_team *team = run->team;
  const int other = partner[team->host];
  if (other == NM_IDLE)
    return (test){kind, words, .peer = NM_IDLE};
  return (test){kind, words, team->rank_at[other * team->rails + team->rail],
                .leads = (team->host < other) != reverses};
}

static void run_round(procedure *run, const int *partner, pace paces[NM_EXCHANGE_COUNT]) {
  const int64_t words = run->via->largest;
  run->round++;
  run_test(run, pair_test(run, partner, NM_PING_PONG, SMALLEST_WORDS, false), &paces[NM_PING_PONG]);
  for (int reverses = 0; reverses < 2; reverses++) {
    const test stream = pair_test(run, partner, NM_ONE_WAY, words, reverses);
    double *least = stream.leads ? &run->least_sending_s : &run->least_receiving_s;
    *least = fmin(*least, run_test(run, stream, &paces[NM_ONE_WAY]));
  }
  run_test(run, pair_test(run, partner, NM_BOTH_WAYS, words, false), &paces[NM_BOTH_WAYS]);
}

// Marks the hosts whose rank on this one's rail has been slow with every partner. Returns whether any rail has one.
static bool find_suspects(const procedure *run, bool *is_suspect) {
  const nm_team *team = run->team;
  const double own = fmax(run->least_sending_s, run->least_receiving_s);
  double *seconds = nm_allocate(run->ranks, sizeof *seconds);
  team->gather(&own, sizeof own, seconds);
  const double slow = nm_estimate_median(seconds, run->ranks).median / SUSPECT_SHARE;
  bool has_any = false;
  for (int rank = 0; rank < run->ranks; rank++)
    has_any |= seconds[rank] > slow;
  for (int host = 0; host < team->hosts; host++)
    is_suspect[host] = seconds[team->rank_at[host * team->rails + team->rail]] > slow;
  free(seconds);
  return has_any;
}

static void run_rounds(procedure *run, int *partner) {
  const int hosts = run->team->hosts;
  pace paces[NM_EXCHANGE_COUNT] = {0};
  for (int round = 0; round < nm_round_count(hosts); round++) {
    nm_pair_hosts(hosts, round, partner);
    run_round(run, partner, paces);
  }
  // A sound port may have met only slow partners, or busy uplinks.
  bool *is_suspect = nm_allocate(hosts, sizeof *is_suspect);
  for (int round = 0; round < NM_RETEST_ROUNDS && find_suspects(run, is_suspect); round++) {
    nm_pair_suspects(hosts, round, is_suspect, partner);
    run_round(run, partner, paces);
  }
  free(is_suspect);
}

// The rounds have the smallest ping-pong and the largest streams already.
static void run_size(procedure *run, const int *partner, int64_t words) {
  const bool is_first_rank = run->team->rank == 0;
  if (words > SMALLEST_WORDS)
    run_test(run, pair_test(run, partner, NM_PING_PONG, words, false), &(pace){0});
  if (words < run->via->largest) {
    run_test(run, pair_test(run, partner, NM_ONE_WAY, words, false), &(pace){0});
    run_test(run, pair_test(run, partner, NM_BOTH_WAYS, words, false), &(pace){0});
  }
  run_test(run, (test){NM_ALL_REDUCE, words, NM_IDLE, .leads = is_first_rank}, &(pace){0});
  if (words >= run->ranks)
    run_test(run, (test){NM_ALL_TO_ALL, words / run->ranks, NM_IDLE, .leads = is_first_rank}, &(pace){0});
}

void nm_fabric_measure(const nm_team *team, const nm_transport *via) {
  procedure run = {team, via, team->hosts * team->rails, .least_sending_s = INFINITY, .least_receiving_s = INFINITY};
  int *partner = nm_allocate(team->hosts, sizeof *partner);
  // This check only clears the buffer, and touches its pages.
  team->begin_own_work(0);
  via->memory->fill(via->in, via->room, (nm_payload){0});
  via->memory->check(via->in, (nm_expectation){.copies = 1, .parts = 1, .words = via->room});
  run_rounds(&run, partner);
  run.round = 0;
  nm_pair_hosts(team->hosts, 0, partner);
  for (int64_t words = SMALLEST_WORDS; words < via->largest; words *= SIZE_STEP)
    run_size(&run, partner, words);
  run_size(&run, partner, via->largest);
  free(partner);
}
