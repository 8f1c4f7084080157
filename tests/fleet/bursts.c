// How the network test splits and watches its samples, for one rank on a made-up transport and clock.
#include "tests/testing.h"

#include "driver/fabric/procedure.h"

#include <string.h>

enum { WORDS = 1 << 13, ROOM = 16 * WORDS, RANKS = 2 };

// A message takes longer once a burst has left the cache.
static const double CACHED_SECONDS = 50e-6, UNCACHED_SECONDS = 150e-6;

static struct {
  double clock;
  int64_t received, checked; // words
  double largest_stream_s, largest_ping_pong_s;
  int samples, pair_rows, disturbed_rows;
} seen;

// Of any five samples in a row.
static int disturbed_samples;

static double now(void) {
  return seen.clock;
}

static void pass_messages(int64_t words, int count, bool receives) {
  seen.clock += count * (count * words > WORDS ? UNCACHED_SECONDS : CACHED_SECONDS);
  seen.received += receives ? count * words : 0;
}

static void ping_pong(const nm_transport *via, int peer, bool serves, int64_t words, int count) {
  pass_messages(words, count, true);
}

static void stream(const nm_transport *via, int peer, bool sends, bool receives, int64_t words, int count) {
  pass_messages(words, count, receives);
}

static void all_reduce(const nm_transport *via, int64_t words, int count) {
  pass_messages(words, count, true);
}

static void all_to_all(const nm_transport *via, int64_t words, int count) {
  pass_messages(RANKS * words, count, true);
}

static void fill(uint32_t *to, int64_t words, nm_payload payload) {}

// Nothing may arrive on top of what has not been checked. The first check only clears the room.
static nm_damage check(uint32_t *received, nm_expectation expected) {
  seen.checked += expected.copies * expected.parts * expected.words;
  assert_int_equal(seen.checked, ROOM + seen.received);
  seen.clock += 1;
  return (nm_damage){0};
}

static void barrier(void) {}

static void maximum(double *values, int count) {}

static void gather(const void *own, size_t bytes, void *all) {
  for (int rank = 0; rank < RANKS; rank++)
    memcpy((char *)all + rank * bytes, own, bytes);
}

static double swap(int peer, double value) {
  return value;
}

static void start_watching(void) {
  seen.samples++;
}

static bool was_disturbed(void) {
  return seen.samples % NM_FABRIC_SAMPLES < disturbed_samples;
}

static void begin_own_work(int round) {}

static void report(const nm_transport *via, const nm_fabric_row *row) {
  seen.pair_rows += row->exchange < NM_ALL_REDUCE;
  seen.disturbed_rows += row->is_disturbed;
  if (row->bytes == WORDS * sizeof(uint32_t) && row->exchange == NM_BOTH_WAYS)
    seen.largest_stream_s = row->samples[0];
  if (row->bytes == WORDS * sizeof(uint32_t) && row->exchange == NM_PING_PONG)
    seen.largest_ping_pong_s = row->samples[0];
}

static void measure(bool is_on_one_host) {
  const nm_team team = {.hosts = RANKS,
                        .rails = 1,
                        .rank_at = (const int[]){0, 1},
                        .is_on_one_host = is_on_one_host,
                        .fault = NM_NO_FAULT,
                        .barrier = barrier,
                        .maximum = maximum,
                        .gather = gather,
                        .swap = swap,
                        .now = now,
                        .start_watching = start_watching,
                        .was_disturbed = was_disturbed,
                        .begin_own_work = begin_own_work,
                        .report = report};
  const nm_transport via = {.memory = &(const nm_memory_functions){fill, .check = check},
                            .largest = WORDS,
                            .room = ROOM,
                            .most_messages = NM_MOST_MESSAGES,
                            .passes_through_cache = true,
                            .ping_pong = ping_pong,
                            .stream = stream,
                            .all_reduce = all_reduce,
                            .all_to_all = all_to_all};
  memset(&seen, 0, sizeof seen);
  nm_fabric_measure(&team, &via);
  assert_int_equal(seen.checked, ROOM + seen.received);
}

static void every_burst_is_checked_off_the_clock(void **state) {
  measure(true);
  assert_float_equal(seen.largest_stream_s, CACHED_SECONDS, 1e-9);
  assert_float_equal(seen.largest_ping_pong_s, CACHED_SECONDS / 2, 1e-9);
}

static void rounds_between_hosts_never_pause(void **state) {
  measure(false);
  assert_float_equal(seen.largest_stream_s, UNCACHED_SECONDS, 1e-9);
  assert_float_equal(seen.largest_ping_pong_s, CACHED_SECONDS / 2, 1e-9);
}

static void a_row_is_disturbed_if_most_samples_are(void **state) {
  disturbed_samples = 2;
  measure(false);
  assert_int_equal(seen.disturbed_rows, 0);
  disturbed_samples = 3;
  measure(false);
  assert_true(seen.pair_rows > 0 && seen.disturbed_rows == seen.pair_rows);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_burst_is_checked_off_the_clock),
                                     cmocka_unit_test(rounds_between_hosts_never_pause),
                                     cmocka_unit_test(a_row_is_disturbed_if_most_samples_are)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
