// A benchmark, not a test: `simulate_network FOLDER` writes the records of 4,096 hosts at 400 Gb/s with three slow
// ports, for `nestmark check` to be timed on, and prints how long one rank would take to measure them.
//
// That rank runs the real procedure, and really writes and checks its messages. Only the wire is a model.
#include "tests/fleet/network_model.h"

#include "driver/fabric/schedule.h"
#include "driver/support/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { HOSTS = 4096, LEVELS = 12, LARGEST_WORDS = 1 << 18, ROOM_WORDS = 1 << 24 };

static const double BYTES_PER_SECOND = 50e9, HOP_SECONDS = 3e-6, MESSAGE_SECONDS = 0.2e-6;

static double wire_seconds, own_seconds;

static double now(void) {
  return wire_seconds;
}

static double seconds_for(int64_t words) {
  return MESSAGE_SECONDS + 4 * (double)words / BYTES_PER_SECOND;
}

static void barrier(void) {
  wire_seconds += LEVELS * HOP_SECONDS;
}

static void maximum(double *values, int count) { // NOLINT(readability-non-const-parameter): as nm_team has it
  (void)values;
  (void)count;
  barrier();
}

// One other host is slow, so that the retests run too.
static void gather(const void *own, size_t bytes, void *all) {
  (void)bytes;
  for (int rank = 0; rank < HOSTS; rank++)
    ((double *)all)[rank] = *(const double *)own * (rank == 1 ? 2 : 1);
  barrier();
}

static double swap(int peer, double value) {
  (void)peer;
  wire_seconds += HOP_SECONDS;
  return value;
}

static void begin_own_work(int round) {
  (void)round;
}

static void report(const nm_transport *via, const nm_fabric_row *row) {
  (void)via;
  (void)row;
}

static void ping_pong(const nm_transport *via, int peer, bool serves, int64_t words, int count) {
  (void)via;
  (void)peer;
  (void)serves;
  wire_seconds += 2 * count * (HOP_SECONDS + seconds_for(words));
}

static void stream(const nm_transport *via, int peer, bool sends, bool receives, int64_t words, int count) {
  (void)via;
  (void)peer;
  (void)sends;
  (void)receives;
  wire_seconds += 2 * HOP_SECONDS + count * seconds_for(words);
}

static void all_reduce(const nm_transport *via, int64_t words, int count) {
  (void)via;
  wire_seconds += 2 * count * (LEVELS * HOP_SECONDS + seconds_for(words));
}

static void all_to_all(const nm_transport *via, int64_t words, int count) {
  (void)via;
  wire_seconds += count * HOSTS * (HOP_SECONDS + seconds_for(words));
}

static void fill(uint32_t *to, int64_t words, nm_payload payload) {
  own_seconds -= nm_now();
  nm_host_memory.fill(to, words, payload);
  own_seconds += nm_now();
}

// No message arrives, so the buffer is held against what it does hold. A rank that only sends waits as long for its
// partner's check, which the sum below allows for.
static nm_damage check(uint32_t *received, nm_expectation expected) {
  for (int64_t copy = 0; copy < expected.copies * expected.parts; copy++)
    nm_host_memory.fill(received + copy * expected.words, expected.words, (nm_payload){0});
  expected.payload = (nm_payload){0};
  expected.copies *= expected.parts;
  expected.parts = 1;
  own_seconds -= nm_now();
  const nm_damage damage = nm_host_memory.check(received, expected);
  own_seconds += nm_now();
  return damage;
}

static void start_watching(void) {}

static bool was_disturbed(void) {
  return false;
}

static void time_one_rank(void) {
  static int rank_at[HOSTS];
  static const nm_memory_functions memory = {fill, .check = check};
  for (int rank = 0; rank < HOSTS; rank++)
    rank_at[rank] = rank;
  const nm_team team = {.hosts = HOSTS,
                        .rails = 1,
                        .rank_at = rank_at,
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
  const nm_transport via = {.name = "mpi",
                            .memory = &memory,
                            .out = nm_allocate(LARGEST_WORDS, sizeof(uint32_t)),
                            .in = nm_allocate(ROOM_WORDS, sizeof(uint32_t)),
                            .largest = LARGEST_WORDS,
                            .room = ROOM_WORDS,
                            .most_messages = NM_MOST_MESSAGES,
                            .passes_through_cache = true,
                            .ping_pong = ping_pong,
                            .stream = stream,
                            .all_reduce = all_reduce,
                            .all_to_all = all_to_all};
  nm_fabric_measure(&team, &via);
  const double checking = 1.5 * own_seconds; // it receives two of a round's three streams
  printf("%d rounds: %.1f s on the wire and %.1f s of writing and checking, %.1f s in all\n",
         nm_round_count(HOSTS) + NM_RETEST_ROUNDS, wire_seconds, checking, wire_seconds + checking);
  free(via.out);
  free(via.in);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fputs("Usage: simulate_network FOLDER\n", stderr);
    return EXIT_FAILURE;
  }
  time_one_rank();
  write_launch(&(network_model){HOSTS, 1, BYTES_PER_SECOND / 1e9, .leaf_hosts = 32, .noise = 0.03,
                                .slow_ports = {{16, 0.8}, {2047, 0.5}, {4000, 0.85}}},
               argv[1]);
  puts("The slow ports are those of n17, n2048 and n4001.");
  return EXIT_SUCCESS;
}
