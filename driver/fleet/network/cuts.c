// A thin uplink slows the streams that cross it together, and no others. Runs of neighbours and clustering propose
// groups of hosts. A group's edge is thin if the most that ever crossed it is well below what its ports asked of it in
// two rounds. Of all the proposals, the one whose thin edges predict the streams' rates best is reported.
#include "driver/fleet/hostlist.h"
#include "driver/fleet/network/clusters.h"
#include "driver/fleet/network/network.h"
#include "driver/fleet/waivers.h"

#include <string.h>

// Some scattered group has all the pairs of any two rounds across its edge. So that two rounds which were slow by
// chance make no cut, such a group must be thinner than one that lies in a run or two.
static const double THIN_SHARE = 0.8, SCATTERED_THIN_SHARE = 0.55;
enum { MOST_ENDS = 4 };

// So that no cut is fitted to noise, each end of a run of its hosts must explain this many times the variance that is
// left.
static const double VARIANCES_PER_END = 8;

enum { MOST_REPORTED = 16 };

// A stream between the ranks of one rail, by their hosts' places.
typedef struct stream {
  int from, to, round;
  double rate, demand; // the second is what the slower of its ports can do
} stream;

typedef struct rail {
  nm_pairings pairs;
  stream *streams;
  int stream_count;
  const nm_rank **rank_at; // by place
} rail;

typedef struct cut {
  double carried, asked; // GB/s; both 0 unless it is thin
} cut;

typedef struct partition {
  int *group, *size, *ends; // by host; by group; by group, where its runs of neighbours meet other groups
  cut *cuts;                // by group
  double error;
} partition;

static void mark_pairs(const rail *on, double slow_share) {
  const nm_pairings *pairs = &on->pairs;
  memset(pairs->is_slow, 0, (size_t)pairs->hosts * pairs->rounds * sizeof(bool));
  NM_EACH (const stream, next, on->streams, on->stream_count) {
    const int ends[] = {next->from, next->to};
    for (int e = 0; e < 2; e++) {
      const int at = next->round * pairs->hosts + ends[e];
      pairs->partner[at] = ends[1 - e];
      pairs->is_slow[at] |= next->rate < slow_share * next->demand;
    }
  }
}

static rail describe_rail(nm_pool *pool, const nm_plane *plane, int number) {
  const nm_launch *launch = plane->launch;
  const int hosts = launch->size / launch->rails;
  const size_t seats = (size_t)hosts * plane->rounds;
  rail made = {
      {hosts, plane->rounds, nm_pool_allocate(pool, seats, sizeof(int)), nm_pool_allocate(pool, seats, sizeof(bool))},
      nm_pool_allocate(pool, plane->flow_count, sizeof(stream)),
      .rank_at = nm_pool_allocate(pool, hosts, sizeof(nm_rank *))};
  memset(made.pairs.partner, -1, seats * sizeof(int));
  NM_EACH (const nm_rank, rank, launch->ranks, launch->count)
    if (rank->rail == number)
      made.rank_at[rank->place] = rank;
  NM_EACH (const nm_flow, flow, plane->flows, plane->flow_count) {
    const double demand = fmin(nm_network_value(plane->ports[flow->from].best[NM_SENDING]),
                               nm_network_value(plane->ports[flow->to].best[NM_RECEIVING]));
    if (launch->ranks[flow->from].rail == number)
      made.streams[made.stream_count++] =
          (stream){launch->ranks[flow->from].place, launch->ranks[flow->to].place, flow->round - 1, flow->rate, demand};
  }
  return made;
}

// `loads` has what went one way across the edge of a group, at the two times in each round that streams ran together.
static cut find_cut(const cut *loads, int rounds, double thin_share) {
  cut most = {0};
  for (int l = 0; l < 2 * rounds; l++)
    most = (cut){fmax(most.carried, loads[l].carried), fmax(most.asked, loads[l].asked)};
  int shortfalls = 0;
  for (int l = 0; l < 2 * rounds; l += 2)
    shortfalls += most.carried < thin_share * fmax(loads[l].asked, loads[l + 1].asked);
  return shortfalls >= 2 ? most : (cut){0};
}

static bool crosses(const partition *of, const stream *next) {
  return of->group[next->from] != of->group[next->to];
}

// A port's best is more than it gives every time, even within its group.
static double usual_share(const rail *on, const partition *of) {
  double sum = 0;
  int count = 0;
  NM_EACH (const stream, next, on->streams, on->stream_count) {
    sum += crosses(of, next) ? 0 : next->rate / next->demand;
    count += !crosses(of, next);
  }
  return count ? sum / count : 1;
}

// The group whose edge is only the other side of the smaller groups' edges, or -1.
static int find_the_rest(int hosts, const partition *of) {
  for (int group = 0; group < hosts; group++)
    if (2 * of->size[group] >= hosts)
      return group;
  return -1;
}

// In a round the earlier host of each pair sends first, and then the later.
static int time_of(const stream *next) {
  return 2 * next->round + (next->from > next->to);
}

// Finds the edges that are thin in one direction, and lowers the share of its demand that each stream is expected to
// get.
static void find_cuts(const rail *on, partition *of, bool is_outwards, double usual, double *expected) {
  const size_t times = 2 * (size_t)on->pairs.rounds;
  const int rest = find_the_rest(on->pairs.hosts, of);
  cut *loads = nm_allocate(on->pairs.hosts * times, sizeof *loads);
  cut *found = nm_allocate(on->pairs.hosts, sizeof *found);
  NM_EACH (const stream, next, on->streams, on->stream_count) {
    cut *load = &loads[of->group[is_outwards ? next->from : next->to] * times + time_of(next)];
    if (crosses(of, next))
      *load = (cut){load->carried + next->rate, load->asked + usual * next->demand};
  }
  for (int group = 0; group < on->pairs.hosts; group++) {
    if (of->size[group] && group != rest)
      found[group] = find_cut(&loads[group * times], on->pairs.rounds,
                              of->ends[group] > MOST_ENDS ? SCATTERED_THIN_SHARE : THIN_SHARE);
    of->cuts[group] = of->cuts[group].asked > 0 ? of->cuts[group] : found[group];
  }
  for (int s = 0; s < on->stream_count; s++) {
    const stream *next = &on->streams[s];
    const int group = of->group[is_outwards ? next->from : next->to];
    if (crosses(of, next) && found[group].asked > 0)
      expected[s] = fmin(expected[s], usual * found[group].carried / loads[group * times + time_of(next)].asked);
  }
  free(loads);
  free(found);
}

// Sets the sizes, the cuts, and the error of the rates that they predict.
static void evaluate(const rail *on, partition *of) {
  for (int host = 0; host < on->pairs.hosts; host++) {
    of->size[of->group[host]]++;
    if (host == 0 || of->group[host - 1] == of->group[host])
      continue;
    of->ends[of->group[host - 1]]++;
    of->ends[of->group[host]]++;
  }
  const double usual = usual_share(on, of);
  double *expected = nm_allocate(on->stream_count, sizeof *expected);
  for (int s = 0; s < on->stream_count; s++)
    expected[s] = usual;
  find_cuts(on, of, true, usual, expected);
  find_cuts(on, of, false, usual, expected);
  for (int s = 0; s < on->stream_count; s++) {
    const double miss = on->streams[s].rate / on->streams[s].demand - expected[s];
    of->error += miss * miss;
  }
  int ends = 0;
  for (int group = 0; group < on->pairs.hosts; group++)
    ends += of->cuts[group].asked > 0 ? of->ends[group] : 0;
  of->error *= 1 + VARIANCES_PER_END * ends / on->stream_count;
  free(expected);
}

// It starts from runs of `length` neighbours, and is clustered unless `slow_cost` is 0.
static void try_partition(nm_pool *pool, const rail *on, int length, int slow_cost, partition *best) {
  const int hosts = on->pairs.hosts;
  const int blocks = (hosts + length - 1) / length;
  partition tried = {nm_pool_allocate(pool, hosts, sizeof(int)), nm_pool_allocate(pool, hosts, sizeof(int)),
                     nm_pool_allocate(pool, hosts, sizeof(int)), .cuts = nm_pool_allocate(pool, hosts, sizeof(cut))};
  for (int host = 0; host < hosts; host++)
    tried.group[host] = (int)((int64_t)host * blocks / hosts);
  if (slow_cost)
    nm_cluster_hosts(&on->pairs, slow_cost, tried.group);
  evaluate(on, &tried);
  if (!best->cuts || tried.error < best->error)
    *best = tried;
}

// The first proposal is that all hosts are one group, which has no cut.
static partition choose_partition(nm_pool *pool, const rail *on) {
  static const struct {
    double slow_share;
    int slow_cost;
  } searches[] = {{0.8, 1}, {0.8, 4}, {0.8, 16}, {0.65, 4}, {0.65, 16}};
  const int hosts = on->pairs.hosts;
  partition best = {0};
  for (int blocks = 1; blocks < hosts; blocks *= 2)
    try_partition(pool, on, (hosts + blocks - 1) / blocks, 0, &best);
  for (int s = 0; s < NM_LENGTH(searches); s++) {
    mark_pairs(on, searches[s].slow_share);
    for (int length = (hosts + 1) / 2; length > 1; length /= 4)
      try_partition(pool, on, length, searches[s].slow_cost, &best);
    try_partition(pool, on, 1, searches[s].slow_cost, &best);
  }
  return best;
}

static const char *list_side(nm_pool *pool, const rail *on, const partition *of, int group, bool is_inside) {
  const char **names = nm_pool_allocate(pool, on->pairs.hosts, sizeof *names);
  int count = 0;
  for (int host = 0; host < on->pairs.hosts; host++)
    if (on->rank_at[host] && (of->group[host] == group) == is_inside)
      names[count++] = on->rank_at[host]->record->host;
  return nm_hostlist_of_any(pool, names, count);
}

// The side that has the first host is named first.
static void report_cuts(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane, const rail *on,
                        const partition *found, const char *where) {
  nm_pool *pool = &fleet->pool;
  int count = 0;
  for (int group = 0; group < on->pairs.hosts; group++) {
    const cut *thin = &found->cuts[group];
    if (!(thin->asked > 0) || count++ >= MOST_REPORTED)
      continue;
    const bool comes_first = found->group[0] == group;
    nm_find_host_waivable(
        fleet, &test->findings, NM_GRADE_SLOW, NULL, NM_WAIVE_THIN_CUT,
        nm_pool_format(pool,
                       "over %s%s the cut between %s and %s carries %s GB/s, %.0f%% of the %s that the ports asked of "
                       "it. Likely cause: an uplink between their switches",
                       nm_plane_title(plane), where, list_side(pool, on, found, group, comes_first),
                       list_side(pool, on, found, group, !comes_first), nm_show_figure(pool, thin->carried),
                       100 * thin->carried / thin->asked, nm_show_figure(pool, thin->asked)));
  }
  if (count > MOST_REPORTED)
    nm_find(fleet, &test->findings, NM_GRADE_PASS, NULL,
            "over %s%s %d more cuts are thin: is the network oversubscribed?", nm_plane_title(plane), where,
            count - MOST_REPORTED);
}

// Each rail may have switches of its own. Ranks that all lie on one host have no uplink.
void nm_judge_cuts(nm_fleet *fleet, nm_network_test *test, const nm_plane *plane) {
  const nm_launch *launch = test->launch;
  for (int number = 0; number < launch->rails && !nm_launch_is_on_one_host(launch); number++) {
    nm_pool pool = {0};
    const rail on = describe_rail(&pool, plane, number);
    bool has_slow_stream = false;
    NM_EACH (const stream, next, on.streams, on.stream_count)
      has_slow_stream |= next->rate < THIN_SHARE * next->demand;
    const partition found = has_slow_stream ? choose_partition(&pool, &on) : (partition){0};
    if (found.cuts)
      report_cuts(fleet, test, plane, &on, &found,
                  launch->rails > 1 ? nm_pool_format(&pool, ", on rank %d of each host,", number) : "");
    nm_pool_free(&pool);
  }
}
