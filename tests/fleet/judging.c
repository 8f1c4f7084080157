// Made-up fleets.
#include "driver/fleet/hostlist.h"
#include "driver/fleet/outputs.h"
#include "tests/fleet/network_model.h"
#include "tests/reports/fixtures.h"

#include <string.h>

enum { GPUS = 4 };

// What is left out is a sound node whose GPUs move 1000 GB/s.
typedef struct node {
  const char *host, *path, *driver, *machine;
  const char *board; // the start of its GPUs' UUIDs; by default its host
  int hour, missing_gpus, extra_bytes, stray_cores, barred_nodes;
  double slowness[GPUS], noise, sag;
  bool is_wrong; // its first GPU
  bool is_bound; // to a part of its cores
} node;

static const char *or_else(const char *text, const char *otherwise) {
  return text ? text : otherwise;
}

static void write_row(FILE *out, const char *id, int threads, const char *benchmark, int window, double rate,
                      bool is_wrong) {
  fprintf(
      out,
      "{'type':'row','benchmark':'%s','variant':'v','role':'tuned','backend':'%s','device':'%s','device_id':'%s',"
      "'size':'n=8','window':%d,'status':'%s','unit':'GB/s','bytes':1e9,'threads':%d,"
      "'telemetry':{'sm_mhz':1900,'watched_s':1,'thermal_s':0,'ecc_uncorrected':0,'remap_pending':0,'xid_events':0},"
      "'samples_s':[",
      benchmark, *id == 'G' ? "cuda" : "openmp", *id == 'G' ? "G1 [new]" : "C1", id, window,
      is_wrong ? "wrong" : "pass", threads);
  for (int s = 0; s < 6; s++)
    fprintf(out, "%g%s", 1 / rate, s < 5 ? "," : "]}\n");
}

static void send(node of) {
  const int gpus = GPUS - of.missing_gpus;
  const char *board = or_else(of.board, of.host);
  FILE *out = capture();
  fprintf(
      out,
      "{'type':'run','format':1,'id':'%s%d','host':'%s','started':'2027-01-02T%02d:00:00Z','acceptance':{'windows':2,"
      "'machine':'%s','barred_nodes':%d},'cpu':{'cores_installed':64,'cores_allowed':%d,'memory_bytes':%d},'gpus':[",
      board, of.hour, of.host, of.hour, or_else(of.machine, "m"), of.barred_nodes, of.is_bound ? 48 : 64,
      (1 << 30) + of.extra_bytes);
  for (int g = 0; g < gpus; g++)
    fprintf(out, "{'index':%d,'id':'GPU-%s-%d','driver':'%s'}%s", g, board, g, or_else(of.driver, "580"),
            g + 1 < gpus ? "," : "]}\n");
  write_row(out, "numa0", (of.is_bound ? 48 : 64) - of.stray_cores, "ceiling.triad", 0,
            of.is_bound || of.barred_nodes ? 75 : 100, false);
  for (int g = 0; g < gpus; g++) {
    const char *id = nm_pool_format(&scratch, "GPU-%s-%d", board, g);
    const double rate = 1000 * (1 - of.slowness[g]) * (1 + of.noise * normal_variate());
    write_row(out, id, 0, "ceiling.triad", 0, rate, of.is_wrong && g == 0);
    write_row(out, id, 0, "stress.memory", 1, 1000, false);
    write_row(out, id, 0, "stress.memory", 2, 1000 * (1 - of.sag), false);
  }
  fprintf(out, "{'type':'end','rows':%d,'seconds':30}\n", 1 + 3 * gpus);
  char *text = nm_pool_format(&scratch, "%s", captured(out));
  for (char *quote = text; (quote = strchr(quote, '\''));)
    *quote = '"';
  write_file(or_else(of.path, nm_pool_format(&scratch, "runs/%s-%d.jsonl", board, of.hour)), text);
}

static void send_sound(int count) {
  for (int n = 1; n <= count; n++)
    send((node){.host = nm_pool_format(&scratch, "n%d", n)});
}

static nm_criteria criteria;
static nm_limits limits;
static nm_fleet fleet;

// The text report.
static const char *judged(const char *folder) {
  nm_fleet_free(&fleet);
  nm_fleet_judge(load(folder), &criteria, &fleet);
  FILE *out = capture();
  nm_write_sign_off(&(nm_document){out, &nm_text_format}, &fleet);
  return captured(out);
}

static const char *hosts_graded(nm_grade grade) {
  return nm_fleet_hosts(&scratch, &fleet, grade, grade);
}

static void use_limits(const char *text) {
  static nm_registry registry;
  nm_error error;
  nm_registry_load(0, &registry);
  nm_limits_free(&limits);
  write_file("limits.csv", nm_pool_format(&scratch, "device,benchmark,variant,size,unit,min,max\n%s", text));
  if (nm_limits_read("limits.csv", &registry, &limits, &error) != 0)
    fail_msg("%s", error.text);
  criteria.limits = &limits;
}

static int start(void **state) {
  nm_pool_free(&criteria.expected);
  criteria = (nm_criteria){.gpus_per_node = -1};
  return enter_folder(state);
}

static void slow_devices_are_named_among_200_nodes(void **state) {
  (void)state;
  for (int round = 0; round < 2; round++) {
    for (int n = 1; n <= 200; n++) {
      node next = {nm_pool_format(&scratch, "n%d", n), .noise = 0.01};
      next.slowness[n / 10 % GPUS] = n % 10 ? 0 : 0.12;
      send(next);
    }
    const char *report = judged("runs");
    for (int n = 1; n <= 200; n++) {
      const nm_findings *findings = &nm_latest(&fleet.nodes[n - 1])->findings;
      assert_int_equal(findings->count, n % 10 == 0);
      if (n % 10 == 0)
        assert_has(report, nm_pool_format(&scratch, "(GPU-n%d-%d): ceiling.triad is", n, n / 10 % GPUS));
    }
    assert_int_equal(fleet.verdict.code, NM_EXIT_FAILED);
  }
}

static void both_a_gap_and_a_score_are_needed(void **state) {
  (void)state;
  send((node){"n1", .slowness = {0.04, 0.001, 0.002}});
  send((node){"n2", .slowness = {0.14, 0.003}});
  send((node){"n3", .slowness = {0.06}});
  send((node){.host = "n4"});
  assert_has(judged("runs"), "(SM clock 1900 of n/a MHz, memory n/a MHz)");
  assert_string_equal(hosts_graded(NM_GRADE_PASS), "n[1,4]");
  assert_string_equal(hosts_graded(NM_GRADE_WARN), "n3");
  assert_string_equal(hosts_graded(NM_GRADE_SLOW), "n2");
  send((node){"wide", "wide/1.jsonl", .slowness = {-0.07, -0.03, 0.03, 0.07}});
  assert_has(judged("wide"), "PASS: wide");
  send((node){"most", "most/1.jsonl", .slowness = {0.5, 0.5, 0.5}});
  assert_has(judged("most"), "most may be slow");
  send((node){"sags", "sags/1.jsonl", .sag = 0.15});
  assert_has(judged("sags"), "15.0% below the first window");
  assert_int_equal(fleet.verdict.code, NM_EXIT_FAILED);
}

static void limits_never_pass_by_omission(void **state) {
  (void)state;
  send_sound(2);
  use_limits("g1*,ceiling.triad,,,TB/s,1.1\n");
  judged("runs");
  assert_string_equal(hosts_graded(NM_GRADE_SLOW), "n[1-2]");
  use_limits("G1*,ceiling.triad,,,GB/s,1,900\n");
  assert_has(judged("runs"), "above the max");
  use_limits("G1*,ceiling.triad,,,MB/s,950\n");
  assert_has(judged("runs"), "is its unit right?");
  static const char *const unmatched[] = {"G2,ceiling.triad,,", "G1*,ceiling.h2d,,", "*,ceiling.triad,w,",
                                          "*,ceiling.triad,,9"};
  for (int u = 0; u < NM_LENGTH(unmatched); u++) {
    use_limits(nm_pool_format(&scratch, "*,ceiling.triad,,,GB/s,90\n%s,GB/s,90\n", unmatched[u]));
    assert_has(judged("runs"), "no row matches limits.csv:3");
    assert_int_equal(fleet.verdict.code, NM_EXIT_INCOMPLETE);
  }
}

static void a_draft_fits_its_pilot_and_blames_no_launch(void **state) {
  (void)state;
  send_sound(3);
  judged("runs");
  FILE *out = capture();
  assert_int_equal(nm_draft_limits(out, &fleet, &fleet, 0.05, &(nm_error){""}), 0);
  const char *draft = captured(out);
  assert_has(draft, "G1 \\[new],ceiling.triad,v,n=8,GB/s,950.0,");
  use_limits(draft);
  send((node){"n4", .is_bound = true});
  assert_has(judged("runs"), "Likely cause: the launch, not the hardware");
  assert_string_equal(hosts_graded(NM_GRADE_PASS), "n[1-3]");
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n4");
}

static void what_is_absent_or_different_is_shown(void **state) {
  (void)state;
  send_sound(3);
  send((node){"N4.cluster", .extra_bytes = 4096});
  send((node){"n5", .missing_gpus = 1});
  send((node){"n6", .driver = "575", .extra_bytes = -(1 << 27)});
  criteria.gpus_per_node = GPUS;
  assert_int_equal(nm_hostlist_expand("n[1-7]", &criteria.expected, &(nm_error){""}), 0);
  const char *report = judged("runs");
  assert_has(report, "the driver is 575, where 19 of 23 like it have 580");
  assert_has(report, "the memory is 896 MiB");
  assert_string_equal(hosts_graded(NM_GRADE_WARN), "n6");
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n5");
  assert_string_equal(hosts_graded(NM_GRADE_MISSING), "n7");
}

static void cores_without_their_memory_are_named(void **state) {
  (void)state;
  send_sound(3);
  send((node){"n4", .stray_cores = 8});
  send((node){"n5", .barred_nodes = 1});
  const char *report = judged("runs");
  assert_has(report, "8 of its 64 cores were not tested");
  assert_has(report, "the cpuset allows the cores of 1 NUMA node(s), but not their memory");
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n[4-5]");
}

static void a_damaged_file_never_passes(void **state) {
  (void)state;
  send_sound(1);
  const char *whole = read_file("runs/n1-0.jsonl");
  for (int length = 0; length < (int)strlen(whole) - 1; length += 37) {
    write_file("cut/1.jsonl", nm_pool_format(&scratch, "%.*s", length, whole));
    send((node){"n2", .path = "cut/2.jsonl"});
    judged("cut");
    assert_int_equal(fleet.verdict.code, NM_EXIT_INCOMPLETE);
  }
}

static void namesakes_are_kept_and_copies_count_once(void **state) {
  (void)state;
  send((node){"n1", "one/a.jsonl", .slowness = {0.3}});
  send((node){"n1", "one/b.jsonl", .board = "other", .machine = "other", .hour = 1});
  send((node){"n2", .path = "one/c.jsonl"});
  send((node){"n2", "one/d.jsonl", .board = "clone"}); // told apart only by running at the same time
  const char *report = judged("one");
  assert_has(report, "4 nodes (3 WARN, 1 SLOW)");
  assert_has(report, "2 machines, or runs at the same time, have this host name");
  for (int f = 0; f < 8; f++)
    write_file(nm_pool_format(&scratch, "two/%d.jsonl", f),
               read_file(nm_pool_format(&scratch, "one/%c.jsonl", 'd' - f % 4)));
  assert_string_equal(judged("two"), report);
}

static void a_retest_decides_speed_but_not_a_wrong_result(void **state) {
  (void)state;
  send((node){"n1", .slowness = {0.3}});
  send((node){"n1", .hour = 1, .machine = "new card"});
  for (int n = 2; n <= 4; n++)
    send((node){nm_pool_format(&scratch, "n%d", n), .is_wrong = true});
  send((node){"n2", .hour = 1});
  send((node){"n3", .hour = 1, .board = "new"});
  send((node){"n4", .hour = 1, .board = "new4"});
  send((node){"n5", .hour = 2, .board = "n4"}); // has the bad GPU now
  send((node){.host = "n6"});
  send((node){"n6", .hour = 1, .missing_gpus = 1});
  assert_has(judged("runs"), "the attempt of 2027-01-02T00:00:00Z was SLOW: GPU 0");
  assert_string_equal(hosts_graded(NM_GRADE_PASS), "n[1,3-4]");
  assert_string_equal(hosts_graded(NM_GRADE_WRONG), "n[2,5]");
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n6");
  criteria.waived = (const char *[]){"GPU-n2-0", "GPU-typo"};
  criteria.waived_count = 2;
  assert_has(judged("runs"), "--waive GPU-typo names no");
  assert_string_equal(hosts_graded(NM_GRADE_WARN), "n2");
}

static void a_name_stays_text_in_every_format(void **state) {
  (void)state;
  send((node){"=<b>&", "runs/1.jsonl", .is_wrong = true});
  judged("runs");
  FILE *out = capture();
  nm_write_sign_off(&(nm_document){out, &nm_html_format}, &fleet);
  nm_write_junit(out, &fleet);
  const char *markup = captured(out);
  assert_lacks(markup, "<b>");
  assert_has(markup, "<svg");
  assert_has(markup, "tests=\"1\" failures=\"1\" errors=\"0\"");
  nm_write_fleet_csv(out = capture(), &fleet);
  assert_has(captured(out), "\n\"'=<b>&\",WRONG,1,");
}

#define test(name) cmocka_unit_test_setup_teardown(name, start, leave_folder)

// Into a folder of its own, with nodes that were screened at midnight and n1 again at ten.
static void repair_and_retest(const char *folder, network_model retest) {
  for (int n = 1; n <= 4; n++)
    send((node){nm_pool_format(&scratch, "n%d", n), .path = nm_pool_format(&scratch, "%s/n%d.jsonl", folder, n)});
  write_launch(&(network_model){4, 2, 50, .seed = 1}, folder);
  send((node){"n1", nm_pool_format(&scratch, "%s/again.jsonl", folder), .hour = 10});
  retest.seed = 2;
  write_launch(&retest, folder);
  judged(folder);
}

static void a_repaired_node_needs_as_good_a_network_test(void **state) {
  (void)state;
  static const char before[] = "2027-01-02T09:00:00Z", after[] = "2027-01-02T11:00:00Z";
  repair_and_retest("too-early", (network_model){4, 2, 50, .started = before});
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n1");
  assert_string_equal(nm_failed_hosts(&scratch, &fleet), "");
  repair_and_retest("fewer-ports", (network_model){4, 1, 50, .started = after});
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n1");
  repair_and_retest("slow-pair", (network_model){2, 2, 50, .started = after, .slow_ports = {{0, 0.5}, {1, 0.5}}});
  assert_string_equal(hosts_graded(NM_GRADE_INCOMPLETE), "n1");
  repair_and_retest("sound-pair", (network_model){2, 2, 50, .started = after});
  assert_string_equal(hosts_graded(NM_GRADE_PASS), "n[1-4]");
}

int main(void) {
  const struct CMUnitTest tests[] = {test(slow_devices_are_named_among_200_nodes),
                                     test(both_a_gap_and_a_score_are_needed),
                                     test(limits_never_pass_by_omission),
                                     test(a_draft_fits_its_pilot_and_blames_no_launch),
                                     test(what_is_absent_or_different_is_shown),
                                     test(cores_without_their_memory_are_named),
                                     test(a_damaged_file_never_passes),
                                     test(namesakes_are_kept_and_copies_count_once),
                                     test(a_retest_decides_speed_but_not_a_wrong_result),
                                     test(a_name_stays_text_in_every_format),
                                     test(a_repaired_node_needs_as_good_a_network_test)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
