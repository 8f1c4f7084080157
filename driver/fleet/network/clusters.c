#include "driver/fleet/network/clusters.h"

#include "driver/support/pool.h"

// Each move gains, so the search ends; this only bounds its time.
enum { MOST_PASSES = 40 };

typedef struct search {
  const nm_pairings *pairs;
  int slow_cost;
  int *group, *size;
  int *unit, *first, *next; // what moves together: each host's unit, and each unit's hosts as a list
  int *gain;                // by group; 0 between moves
} search;

static void link_units(search *run, bool are_groups) {
  const int hosts = run->pairs->hosts;
  for (int host = 0; host < hosts; host++)
    run->first[host] = -1;
  for (int host = 0; host < hosts; host++) {
    const int unit = run->unit[host] = are_groups ? run->group[host] : host;
    run->next[host] = run->first[unit];
    run->first[unit] = host;
  }
}

// Adds `sign` times the worth of the unit's pairs to the groups at their other ends. Returns the one that is then best.
static int tally(search *run, int unit, int sign) {
  const nm_pairings *pairs = run->pairs;
  int best = run->group[run->first[unit]];
  for (int host = run->first[unit]; host >= 0; host = run->next[host])
    for (int at = host; at < pairs->rounds * pairs->hosts; at += pairs->hosts) {
      const int partner = pairs->partner[at];
      if (partner < 0 || run->unit[partner] == unit)
        continue;
      const int group = run->group[partner];
      run->gain[group] += sign * (pairs->is_slow[at] ? -run->slow_cost : 1);
      best = run->gain[group] > run->gain[best] ? group : best;
    }
  return best;
}

// A unit that costs in every group leaves for an empty one. It shared its own, so there is one.
static bool move(search *run, int unit) {
  const int from = run->group[run->first[unit]];
  tally(run, unit, 1);
  int to = tally(run, unit, 0);
  const bool leaves = run->gain[to] < 0;
  tally(run, unit, -1);
  while (leaves && run->size[to])
    to = (to + 1) % run->pairs->hosts;
  for (int host = run->first[unit]; host >= 0; host = run->next[host]) {
    run->size[from]--;
    run->size[to]++;
    run->group[host] = to;
  }
  return to != from;
}

static bool move_each(search *run, bool are_groups) {
  bool has_moved = false;
  link_units(run, are_groups);
  for (int unit = 0; unit < run->pairs->hosts; unit++)
    has_moved |= run->first[unit] >= 0 && move(run, unit);
  return has_moved;
}

void nm_cluster_hosts(const nm_pairings *pairs, int slow_cost, int *group) {
  nm_pool pool = {0};
  search run = {pairs, slow_cost, .group = group};
  int **arrays[] = {&run.size, &run.unit, &run.first, &run.next, &run.gain};
  for (size_t a = 0; a < sizeof arrays / sizeof *arrays; a++)
    *arrays[a] = nm_pool_allocate(&pool, pairs->hosts, sizeof(int));
  for (int host = 0; host < pairs->hosts; host++)
    run.size[group[host]]++;
  for (int pass = 0; pass < MOST_PASSES; pass++) {
    const bool hosts_moved = move_each(&run, false);
    if (!move_each(&run, true) && !hosts_moved)
      break;
  }
  nm_pool_free(&pool);
}
