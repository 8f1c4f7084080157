// Which launch decides for which host.
#include "driver/fleet/network/network.h"

#include "driver/fleet/waivers.h"

static const char RETEST_ADVICE[] = "repeat it with the same hosts, ranks on each, transports and size; or, if it was "
                                    "launched wrongly, move its records away";

typedef struct review {
  nm_fleet *fleet;
  nm_groups nodes;    // by short host name
  nm_groups retests;  // likewise: the whole launches that each host has had since the one at hand
  nm_groups covered;  // likewise: the launches since the host's latest attempt that are whole, or stand
  nm_groups outdated; // likewise: the launches from before the host's latest attempt that it has not repeated
  nm_groups ports;    // by short host name and rail: the ranks of those retests
} review;

typedef struct retested_port {
  const nm_network_test *test;
  int place;
} retested_port;

static const char *host_of(const review *all, const nm_rank *rank) {
  return nm_short_host(&all->fleet->pool, rank->record->host);
}

static nm_attempt *attempt_of(const review *all, const nm_rank *rank) {
  return nm_latest(nm_groups_find(&all->nodes, "%s", host_of(all, rank))->item[0]);
}

// A node that was screened since may have been repaired or replaced. Both times come from its own clock.
static bool is_outdated(const review *all, const nm_rank *rank) {
  const nm_group *namesakes = nm_groups_find(&all->nodes, "%s", host_of(all, rank));
  for (int n = 0; n < namesakes->count; n++) {
    const nm_attempt *latest = nm_latest(namesakes->item[n]);
    if (latest->record_count && nm_record_start(rank->record) < nm_record_start(latest->records[0]))
      return true;
  }
  return false;
}

// Smaller messages could hide a slow port, fewer ranks on a host leave ports out, and a single host uses none.
static bool can_replace(const nm_network_test *later, const nm_network_test *test) {
  if (later->launch->rails < test->launch->rails ||
      (nm_launch_is_on_one_host(later->launch) && !nm_launch_is_on_one_host(test->launch)))
    return false;
  int found = 0;
  for (int p = 0; p < test->plane_count; p++)
    for (int other = 0; other < later->plane_count; other++)
      found += nm_text_equal(test->planes[p].transport, later->planes[other].transport) &&
               later->planes[other].flow_bytes >= test->planes[p].flow_bytes;
  return found == test->plane_count;
}

// Counts it in `hosts_retested`, by launch, unless that is NULL.
static bool was_retested(const review *all, const nm_network_test *test, const char *host, int *hosts_retested) {
  const nm_group *later = nm_groups_find(&all->retests, "%s", host);
  bool was = false;
  for (int t = 0; later && t < later->count; t++) {
    const nm_network_test *retest = later->item[t];
    if (!can_replace(retest, test))
      continue;
    was = true;
    if (hosts_retested)
      hosts_retested[retest - all->fleet->network_tests]++;
  }
  return was;
}

// A retest among fewer hosts may have had no sound port to compare a slow one with, so it must reach the old ones.
static bool has_recovered(const review *all, const nm_network_test *test, const nm_rank *rank, bool must_be_current) {
  const nm_group *later = nm_groups_find(&all->ports, "%s\t%d", host_of(all, rank), rank->rail);
  for (int p = 0; later && p < later->count; p++) {
    const retested_port *port = later->item[p];
    const nm_launch *launch = port->test->launch;
    if (!can_replace(port->test, test) || (must_be_current && is_outdated(all, &launch->ranks[port->place])))
      continue;
    if (nm_launch_hosts(launch) >= nm_launch_hosts(test->launch) ||
        nm_port_reaches_likes(port->test, port->place, test))
      return true;
  }
  return false;
}

// What was found of a launch as a whole stands until one later launch has had its hosts, but for those that it blamed
// and a tenth of the rest.
static bool stands(const review *all, const nm_network_test *test) {
  const nm_fleet *fleet = all->fleet;
  int *retested = nm_allocate(fleet->network_test_count, sizeof *retested);
  int ranks = 0;
  for (int r = 0; r < test->launch->count; r++) {
    if (test->of_rank[r].grade > NM_GRADE_WARN)
      continue;
    ranks++;
    was_retested(all, test, host_of(all, &test->launch->ranks[r]), retested);
  }
  bool is_replaced = false;
  for (int t = 0; t < fleet->network_test_count; t++)
    is_replaced |= retested[t] >= ranks - ranks / 10 && fleet->network_tests[t].launch->is_whole &&
                   &fleet->network_tests[t] > test;
  free(retested);
  return !is_replaced;
}

// As on a node, a retest decides the speed but does not undo a wrong result. `host` is NULL for the whole network.
static void pass_on(nm_fleet *fleet, const nm_network_test *test, const nm_findings *found, bool is_replaced,
                    const char *host, nm_findings *to) {
  const char *started = test->launch->started;
  NM_EACH (const nm_finding, finding, found->finding, is_replaced ? 0 : found->count)
    nm_find(fleet, to, finding->grade, NULL, "%s", finding->text);
  if (!is_replaced || found->grade <= NM_GRADE_WARN)
    return;
  const char *waiver = nm_pool_format(&fleet->pool, "%s:net", host ? host : "all");
  const char *text = found->finding->text;
  if (found->grade != NM_GRADE_WRONG)
    nm_find(fleet, to, NM_GRADE_PASS, NULL, "the network test of %s was %s: %s", started, nm_grade_names[found->grade],
            text);
  else if (nm_wrong_result_is_waived(fleet, waiver, NULL))
    nm_find(fleet, to, NM_GRADE_WARN, NULL, "its damaged messages of %s were waived", started);
  else
    nm_find(fleet, to, NM_GRADE_WRONG, NULL, "at %s, %s. Once the cause is replaced, give --waive %s", started, text,
            waiver);
}

static void publish_rank(const review *all, const nm_network_test *test, int place) {
  nm_fleet *fleet = all->fleet;
  const nm_rank *rank = &test->launch->ranks[place];
  const nm_findings *found = &test->of_rank[place];
  const char *host = host_of(all, rank);
  nm_findings *to = &attempt_of(all, rank)->findings;
  const bool has_retest = was_retested(all, test, host, NULL);
  const bool may_be_slow =
      found->grade == NM_GRADE_SLOW || (found->grade == NM_GRADE_INCOMPLETE && test->launch->is_whole);
  const bool stays_slow = has_retest && may_be_slow && !has_recovered(all, test, rank, false);
  pass_on(fleet, test, found, has_retest && !stays_slow, host, to);
  if (stays_slow)
    nm_find(fleet, to, NM_GRADE_PASS, NULL,
            "its retest among fewer hosts was as slow: once it is repaired, test it with sound ones");
  else if (!has_retest && found->grade > NM_GRADE_WARN && nm_groups_find(&all->retests, "%s", host))
    nm_find(fleet, to, NM_GRADE_PASS, NULL, "its network test of %s still counts: %s", test->launch->started,
            RETEST_ADVICE);
}

static void publish(review *all, nm_network_test *test) {
  nm_fleet *fleet = all->fleet;
  const nm_launch *launch = test->launch;
  test->stands = stands(all, test);
  pass_on(fleet, test, &test->findings, !test->stands, NULL, &fleet->findings);
  if (test->stands && test->findings.grade > NM_GRADE_WARN && all->retests.count)
    nm_find(fleet, &fleet->findings, NM_GRADE_PASS, NULL, "the network test of %s still counts: %s", launch->started,
            RETEST_ADVICE);
  // A launch within one host says nothing of a network that is asked about.
  const bool counts = !nm_launch_is_on_one_host(launch) || (fleet->node_count == 1 && !fleet->criteria->needs_network);
  for (int r = 0; r < launch->count; r++) {
    const nm_rank *rank = &launch->ranks[r];
    publish_rank(all, test, r);
    if (counts && launch->is_whole && is_outdated(all, rank) && !has_recovered(all, test, rank, true))
      nm_groups_add(&all->outdated, test, "%s", host_of(all, rank));
  }
  for (int r = 0; r < launch->count; r++) {
    const char *host = host_of(all, &launch->ranks[r]);
    const nm_group *known = nm_groups_find(&all->retests, "%s", host);
    if (launch->is_whole && !(known && known->item[known->count - 1] == test))
      nm_groups_add(&all->retests, test, "%s", host);
    if (launch->is_whole) {
      retested_port *port = nm_pool_allocate(&fleet->pool, 1, sizeof *port);
      *port = (retested_port){test, r};
      nm_groups_add(&all->ports, port, "%s\t%d", host, launch->ranks[r].rail);
    }
    if (counts && !is_outdated(all, &launch->ranks[r]) &&
        (launch->is_whole || test->stands || test->of_rank[r].grade > NM_GRADE_WARN))
      nm_groups_add(&all->covered, test, "%s", host);
  }
}

static void judge_launch(nm_fleet *fleet, nm_network_test *test, bool *limit_is_used) {
  const nm_launch *launch = test->launch;
  test->of_rank = nm_pool_allocate(&fleet->pool, launch->count, sizeof *test->of_rank);
  test->plane_count = nm_find_planes(&fleet->pool, launch, test->planes);
  nm_judge_messages(fleet, test);
  if (!launch->is_whole) {
    nm_judge_breakdown(fleet, test);
    return;
  }
  for (int r = 0; r < launch->count; r++)
    if (nm_text_equal(nm_record_lookup(launch->ranks[r].record, "fabric.task"), "0"))
      nm_judge_port_counters(fleet, &test->of_rank[r], launch->ranks[r].record);
  NM_EACH (const nm_plane, plane, test->planes, test->plane_count) {
    nm_judge_ports(fleet, test, plane);
    nm_judge_cuts(fleet, test, plane);
    nm_judge_network_limits(fleet, test, plane, limit_is_used);
  }
  if (!test->plane_count)
    nm_find(fleet, &test->findings, NM_GRADE_INCOMPLETE, NULL, "the network test validated nothing");
}

// A limit that matches only what has been retested since has judged nothing.
static bool decides_for_any(const review *all, const nm_network_test *test) {
  NM_EACH (const nm_rank, rank, test->launch->ranks, test->launch->count)
    if (!was_retested(all, test, host_of(all, rank), NULL))
      return true;
  return false;
}

static void require_test(const review *all, nm_node *node) {
  nm_fleet *fleet = all->fleet;
  nm_findings *findings = &nm_latest(node)->findings;
  const char *host = nm_short_host(&fleet->pool, node->host);
  const nm_group *outdated = nm_groups_find(&all->outdated, "%s", host);
  const bool is_covered = nm_groups_find(&all->covered, "%s", host);
  node->awaits_network = findings->grade <= NM_GRADE_WARN && (outdated || !is_covered);
  if (!node->awaits_network)
    return;
  const char *started = outdated ? ((const nm_network_test *)outdated->item[0])->launch->started : NULL;
  if (!outdated)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "it has not been through the network test");
  else if (!is_covered)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL,
            "it was screened after its network test of %s, and has not been through the network test since", started);
  else
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL,
            "it was screened after its network test of %s, which no later one has matched: %s", started, RETEST_ADVICE);
}

static void find_omissions(const review *all, const bool *limit_is_used) {
  nm_fleet *fleet = all->fleet;
  const nm_criteria *criteria = fleet->criteria;
  const bool is_required = criteria->needs_network || (fleet->network_test_count && !criteria->is_pilot);
  NM_EACH (nm_node, node, fleet->nodes, is_required ? fleet->node_count : 0)
    require_test(all, node);
  for (int l = 0; criteria->limits && !criteria->is_own_record && l < criteria->limits->network_count; l++)
    if (!limit_is_used[l])
      nm_find(fleet, &fleet->findings, NM_GRADE_INCOMPLETE, NULL, "no row of a whole network test matches %s",
              criteria->limits->network[l].where);
}

// The findings are the pool's once they have been passed on.
static void keep_findings(nm_fleet *fleet, const nm_network_test *test) {
  for (int r = 0; r < test->launch->count; r++)
    nm_pool_keep(&fleet->pool, test->of_rank[r].finding);
  nm_pool_keep(&fleet->pool, test->findings.finding);
  nm_pool_keep(&fleet->pool, test->likes);
}

const nm_network_test *nm_widest_network_test(const nm_fleet *fleet) {
  const nm_network_test *chosen = NULL;
  int most_hosts = 0;
  NM_EACH (const nm_network_test, test, fleet->network_tests, fleet->network_test_count) {
    const int hosts = nm_launch_hosts(test->launch);
    if (!test->launch->is_whole || hosts < most_hosts)
      continue;
    chosen = test;
    most_hosts = hosts;
  }
  return chosen;
}

void nm_judge_network(nm_fleet *fleet) {
  const nm_launches launches = nm_find_launches(&fleet->pool, fleet->records);
  const nm_limits *limits = fleet->criteria->limits;
  const int limit_count = limits ? limits->network_count : 0;
  bool *limit_is_used = nm_pool_allocate(&fleet->pool, limit_count, sizeof(bool));
  review all = {.fleet = fleet};
  fleet->network_test_count = launches.count;
  fleet->network_tests = nm_pool_allocate(&fleet->pool, launches.count, sizeof *fleet->network_tests);
  for (int t = 0; t < launches.count; t++)
    fleet->network_tests[t].launch = &launches.launch[t];
  NM_EACH (const nm_node, node, fleet->nodes, launches.count ? fleet->node_count : 0)
    nm_groups_add(&all.nodes, node, "%s", nm_short_host(&fleet->pool, node->host));
  for (int t = launches.count - 1; t >= 0; t--) {
    nm_network_test *test = &fleet->network_tests[t];
    bool *is_matched = nm_pool_allocate(&fleet->pool, limit_count, sizeof(bool));
    judge_launch(fleet, test, is_matched);
    for (int l = 0; l < limit_count; l++)
      limit_is_used[l] |= is_matched[l] && decides_for_any(&all, test);
    publish(&all, test);
    keep_findings(fleet, test);
  }
  find_omissions(&all, limit_is_used);
  nm_groups_free(&all.nodes);
  nm_groups_free(&all.retests);
  nm_groups_free(&all.covered);
  nm_groups_free(&all.outdated);
  nm_groups_free(&all.ports);
}
