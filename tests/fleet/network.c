// The schedule, the payloads, and the finding of faults in made-up networks.
#include "tests/testing.h"

#include "driver/fabric/roster.h"
#include "driver/fabric/schedule.h"
#include "driver/fleet/outputs.h"
#include "suite/inputs.h"
#include "tests/fleet/network_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void rounds_are_few_and_pair_everyone(void **state) {
  (void)state;
  enum { MOST = 70 };
  assert_int_equal(nm_round_count(4096) + NM_RETEST_ROUNDS, 2 * 12 + 4);
  for (int hosts = 2; hosts <= MOST; hosts++) {
    bool has_met[MOST][MOST] = {0};
    for (int round = 0; round < nm_round_count(hosts); round++) {
      int partner[MOST];
      int idle = 0;
      nm_pair_hosts(hosts, round, partner);
      for (int host = 0; host < hosts; host++) {
        idle += partner[host] == NM_IDLE;
        assert_true(partner[host] == NM_IDLE || (partner[host] != host && partner[partner[host]] == host));
        has_met[host][partner[host] == NM_IDLE ? host : partner[host]] = true;
      }
      assert_int_equal(idle, hosts % 2);
    }
    for (int host = 0; host < hosts; host++) {
      int partners = 0;
      for (int other = 0; other < hosts; other++)
        partners += other != host && has_met[host][other];
      assert_true(partners >= fmin(hosts - 1, 3));
    }
  }
}

static void suspects_meet_sound_neighbours(void **state) {
  (void)state;
  static const bool is_suspect[6] = {true, true, [5] = true};
  int partner[6];
  nm_pair_suspects(6, 0, is_suspect, partner);
  assert_memory_equal(partner, ((int[]){2, 3, 0, 1, 5, 4}), sizeof partner);
  nm_pair_suspects(6, 1, is_suspect, partner);
  assert_memory_equal(partner, ((int[]){4, 3, 5, 1, 0, 2}), sizeof partner);
}

static void ranks_are_seated_by_host(void **state) {
  (void)state;
  nm_team team = {.rank = 4};
  nm_error error;
  assert_int_equal(nm_roster_make((uint64_t[]){9, 5, 7, 9, 5, 7}, 6, &team, &error), 0);
  assert_memory_equal(team.rank_at, ((int[]){0, 3, 1, 4, 2, 5}), 6 * sizeof(int));
  assert_true(team.hosts == 3 && team.rails == 2 && team.host == 1 && team.rail == 1);
  free((void *)team.rank_at);
  assert_int_equal(nm_roster_make((uint64_t[]){9, 9, 7}, 3, &team, &error), -1);
  assert_non_null(strstr(error.text, "the same number"));
}

static void any_wrong_bit_is_found_and_sums_are_exact(void **state) {
  (void)state;
  enum { WORDS = 2100, RANKS = 5 };
  static uint32_t part[WORDS], sum[WORDS];
  for (uint64_t seed = 0; seed < 50; seed++) {
    memset(sum, 0, sizeof sum);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
      nm_host_memory.fill(part, WORDS, (nm_payload){seed, 1, 2 * rank + 1});
      for (int i = 0; i < WORDS; i++)
        sum[i] += part[i];
    }
    const int wrong = (int)(nm_random_bits(seed, 0) % WORDS);
    const nm_expectation expected = {{seed, RANKS, RANKS * RANKS}, 1, 1, .words = WORDS};
    sum[wrong] ^= 1U << seed % 32;
    const nm_damage damage = nm_host_memory.check(sum, expected);
    assert_true(damage.count == 1 && damage.index == wrong && (damage.got ^ damage.expected) == 1U << seed % 32);
    assert_int_equal(nm_host_memory.check(sum, expected).count, WORDS); // it cannot pass twice
    assert_int_equal(nm_host_memory.check(part, (nm_expectation){{seed, 1, 1}, 1, 1, .words = WORDS}).count, WORDS);
  }
}

// The parts straddle the pieces that are compared at a time, and each check follows one that expected other words.
static void damage_is_placed_in_long_rows_of_parts(void **state) {
  (void)state;
  enum { WORDS = 100003, PARTS = 3, COPIES = 2 };
  static uint32_t received[COPIES * PARTS * WORDS];
  for (int64_t first = 0; first < 8; first++) {
    const nm_expectation expected = {{7, 1, 1}, COPIES, first < 4 ? PARTS : 2, WORDS, first};
    const int64_t words = COPIES * expected.parts * WORDS;
    for (int64_t i = 0; i < words; i++)
      received[i] = nm_expected_word(expected, i / WORDS % expected.parts, i % WORDS);
    const int64_t wrong = first ? (int64_t)(nm_random_bits(2, first) % words) : words - 1;
    received[wrong] ^= 1;
    const nm_damage damage = nm_host_memory.check(received, expected);
    assert_true(damage.count == 1 && damage.part == wrong / WORDS % expected.parts && damage.index == wrong % WORDS);
  }
}

// Of the last judgement: its last line, and the limits that `baseline` would draft.
static char summary[512], draft[1024];

// Its SLOW hosts, and those that it lists as failed.
static char slow_hosts[256], failed_hosts[256];

// The failed hosts, and after a bar each of the findings that belong to no host.
static const char *judge(const network_model *models, int count) {
  static char outcome[4096];
  char folder[] = "network-XXXXXX";
  nm_record_set set;
  nm_fleet fleet;
  nm_error error;
  assert_non_null(mkdtemp(folder));
  for (int m = 0; m < count; m++)
    write_launch(&models[m], folder);
  assert_int_equal(nm_records_read((const char *[]){folder}, 1, &set, &error), 0);
  const nm_criteria criteria = {.gpus_per_node = -1};
  nm_fleet_judge(&set, &criteria, &fleet);
  snprintf(slow_hosts, sizeof slow_hosts, "%s", nm_fleet_hosts(&fleet.pool, &fleet, NM_GRADE_SLOW, NM_GRADE_SLOW));
  snprintf(failed_hosts, sizeof failed_hosts, "%s", nm_failed_hosts(&fleet.pool, &fleet));
  const char *text = nm_fleet_hosts(&fleet.pool, &fleet, NM_GRADE_WARN, NM_GRADE_WRONG);
  NM_EACH (const nm_finding, finding, fleet.findings.finding, fleet.findings.count) {
    const char *cut = strstr(finding->text, "between ");
    if (finding->grade > NM_GRADE_PASS)
      text = nm_pool_format(&fleet.pool, "%s|%.*s", text, cut ? (int)(strstr(cut, " carries") - cut) : 200,
                            cut ? cut : finding->text);
  }
  snprintf(outcome, sizeof outcome, "%s", text);
  snprintf(summary, sizeof summary, "%s", fleet.verdict.summary);
  FILE *limits = fmemopen(draft, sizeof draft, "w");
  assert_int_equal(nm_draft_limits(limits, &fleet, &fleet, 0.05, &error), 0);
  fclose(limits);
  NM_EACH (const nm_record, record, set.records, set.count)
    unlink(record->path);
  rmdir(folder);
  nm_fleet_free(&fleet);
  nm_records_free(&set);
  return outcome;
}

#define JUDGE(hosts, rails, ...) judge(&(network_model){hosts, rails, 50, .noise = 0.03, __VA_ARGS__}, 1)

static void a_slow_port_is_named_alone(void **state) {
  (void)state;
  for (int hosts = 3; hosts <= 17; hosts++) {
    char expected[8];
    const int slow = (int)(nm_random_bits(1, hosts) % hosts);
    snprintf(expected, sizeof expected, "n%d", slow + 1);
    assert_string_equal(JUDGE(hosts, 1, .seed = hosts, .slow_ports = {{slow, 0.8}}), expected);
  }
  assert_string_equal(JUDGE(50, 1, .slow_ports = {{0, 0.5}, {1, 0.85}, {49, 0.1}}), "n[1-2,50]");
  assert_string_equal(JUDGE(6, 4, .slow_ports = {{4 * 2 + 3, 0.8}}), "n3");
}

static void a_thin_uplink_is_a_cut_and_no_host(void **state) {
  (void)state;
  assert_string_equal(JUDGE(16, 1, .leaf_hosts = 8, .thin_uplinks = {{0, 0.25}}), "|between n[1-8] and n[9-16]");
  assert_string_equal(JUDGE(16, 1, .leaf_hosts = 8, .thin_uplinks = {{0, 0.75}}), "|between n[1-8] and n[9-16]");
  assert_string_equal(JUDGE(22, 1, .leaf_hosts = 11, .thin_uplinks = {{1, 0.5}}), "|between n[1-11] and n[12-22]");
  assert_string_equal(JUDGE(8, 1, .leaf_hosts = 4, .is_interleaved = true, .thin_uplinks = {{0, 0.25}}),
                      "|between n[1,3,5,7] and n[2,4,6,8]");
  assert_string_equal(JUDGE(90, 1, .leaf_hosts = 18, .thin_uplinks = {{1, 0.5}}),
                      "|between n[1-18,37-90] and n[19-36]");
  assert_string_equal(JUDGE(64, 1, .leaf_hosts = 8, .thin_uplinks = {{2, 0.5}, {7, 0.25}}, .slow_ports = {{17, 0.8}}),
                      "n18|between n[1-16,25-64] and n[17-24]|between n[1-56] and n[57-64]");
}

// As on a busy machine, where a stream may lose a quarter.
static void noise_neither_hides_a_cut_nor_makes_one(void **state) {
  (void)state;
  for (int seed = 0; seed < 6; seed++) {
    network_model model = {16, 1, 50, 8, .noise = 0.25, .seed = seed};
    assert_null(strstr(judge(&model, 1), "between"));
    model.thin_uplinks[0].share = 0.5;
    assert_string_equal(strchr(judge(&model, 1), '|'), "|between n[1-8] and n[9-16]");
  }
}

// Only the two rounds that load one edge to the full cannot be told from a thin uplink there.
static void a_passing_disturbance_is_no_cut(void **state) {
  (void)state;
  static const int rounds[][2] = {{5, 5}, {3, 3}, {1, 5}, {0, 9}, {2, 8}, {4, 6}, {3, 8}};
  for (int r = 0; r < NM_LENGTH(rounds); r++)
    assert_string_equal(JUDGE(16, 1, .slow_rounds = 1U << rounds[r][0] | 1U << rounds[r][1]), "");
}

static void a_sound_network_raises_nothing(void **state) {
  (void)state;
  for (int seed = 0; seed < 10; seed++)
    assert_string_equal(JUDGE(2 + 3 * seed, 1, .leaf_hosts = 4, .seed = seed), "");
}

static void a_retest_decides_for_its_hosts(void **state) {
  (void)state;
  const network_model faulty = {
      8, 1, 50, 4, .seed = 1, .slow_ports = {{1, 0.5}, {6, 0.5}}, .thin_uplinks = {{0, 0.25}}};
  assert_string_equal(judge((network_model[]){faulty, {4, 1, 50, .seed = 2}}, 2), "n7|between n[1-4] and n[5-8]");
  assert_string_equal(judge((network_model[]){faulty, {8, 1, 50, .seed = 2}}, 2), "");
  assert_string_equal(judge((network_model[]){faulty, {8, 1, 50, .seed = 0}}, 2), "n[2,7]|between n[1-4] and n[5-8]");
}

static void a_lesser_retest_clears_no_slow_port(void **state) {
  (void)state;
  const network_model faulty = {8, 2, 50, .seed = 1, .slow_ports = {{1, 0.8}, {3, 0.8}, {5, 0.8}}};
  network_model only_the_slow = faulty;
  only_the_slow.hosts = 3;
  only_the_slow.seed = 2;
  assert_non_null(strstr(judge((network_model[]){faulty, only_the_slow}, 2), "n[1-3]"));
  assert_string_equal(judge((network_model[]){faulty, {3, 2, 50, .seed = 2}}, 2), "");
  assert_string_equal(judge((network_model[]){faulty, {8, 1, 50, .seed = 2}}, 2), "n[1-3]"); // the other ports

  const network_model one_slow = {4, 1, 50, .seed = 1, .slow_ports = {{1, 0.8}}};
  assert_string_equal(judge((network_model[]){one_slow, {2, 1, 50, .seed = 2, .slow_ports = {{1, 0.8}}}}, 2), "n2");
  assert_string_equal(judge((network_model[]){one_slow, {2, 1, 50, .seed = 2}}, 2), "");
  assert_non_null(strstr(summary, "ports were judged against each other"));
  assert_non_null(strstr(draft, "below the median of 4"));
  assert_string_equal(judge((network_model[]){one_slow, {4, 1, 50, .seed = 2, .only_host = 2}}, 2), "n2");
}

static void a_launch_within_one_host_tests_no_network(void **state) {
  (void)state;
  assert_string_equal(judge((network_model[]){{4, 1, 50, .seed = 1}, {2, 1, 50, .seed = 2, .only_host = 5}}, 2), "n5");
}

static void a_busy_host_is_not_a_slow_port(void **state) {
  (void)state;
  const network_model busy = {8, 1, 50, .seed = 1, .slow_ports = {{1, 0.5}, {4, 0.5}}, .busy_host = 2};
  assert_string_equal(judge(&busy, 1), "n[2,5]");
  assert_string_equal(slow_hosts, "n5");
  assert_string_equal(failed_hosts, "n[2,5]");
  assert_string_equal(JUDGE(8, 1, .busy_host = 2), "");
  // Its port may be slow too.
  assert_string_equal(judge((network_model[]){busy, {2, 1, 50, .seed = 2, .slow_ports = {{1, 0.5}}}}, 2), "n[2,5]");
  assert_string_equal(judge((network_model[]){busy, {2, 1, 50, .seed = 2}}, 2), "n5");
}

static void the_summary_says_what_was_compared(void **state) {
  (void)state;
  JUDGE(2, 1, .seed = 1);
  assert_non_null(strstr(summary, "speed was not judged"));
  JUDGE(2, 4, .seed = 1);
  assert_non_null(strstr(summary, "The network's pairs of ports were judged against each other"));
  JUDGE(3, 1, .seed = 1);
  assert_non_null(strstr(summary, "The network's ports were judged against each other"));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(rounds_are_few_and_pair_everyone),
                                     cmocka_unit_test(suspects_meet_sound_neighbours),
                                     cmocka_unit_test(ranks_are_seated_by_host),
                                     cmocka_unit_test(any_wrong_bit_is_found_and_sums_are_exact),
                                     cmocka_unit_test(damage_is_placed_in_long_rows_of_parts),
                                     cmocka_unit_test(a_slow_port_is_named_alone),
                                     cmocka_unit_test(a_thin_uplink_is_a_cut_and_no_host),
                                     cmocka_unit_test(noise_neither_hides_a_cut_nor_makes_one),
                                     cmocka_unit_test(a_passing_disturbance_is_no_cut),
                                     cmocka_unit_test(a_sound_network_raises_nothing),
                                     cmocka_unit_test(a_retest_decides_for_its_hosts),
                                     cmocka_unit_test(a_lesser_retest_clears_no_slow_port),
                                     cmocka_unit_test(a_launch_within_one_host_tests_no_network),
                                     cmocka_unit_test(a_busy_host_is_not_a_slow_port),
                                     cmocka_unit_test(the_summary_says_what_was_compared)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
