#include "driver/fabric/schedule.h"

#include "driver/support/memory.h"
#include "suite/inputs.h"

#include <stdlib.h>

static int count_levels(int hosts) {
  int levels = 1;
  while ((int64_t)1 << levels < hosts)
    levels++;
  return levels;
}

int nm_round_count(int hosts) {
  return 2 * count_levels(hosts) + 2;
}

static void pair(int *partner, int a, int b) {
  partner[a] = b;
  partner[b] = a;
}

static void clear(int hosts, int *partner) {
  for (int host = 0; host < hosts; host++)
    partner[host] = NM_IDLE;
}

// Of an odd block, the two ways leave out different hosts.
static void pair_halves(int hosts, int level, bool mirrors, int *partner) {
  for (int64_t block = 0; block < (int64_t)1 << level; block++) {
    const int first = (int)(block * hosts >> level);
    const int length = (int)((block + 1) * hosts >> level) - first;
    const int half = length / 2;
    for (int i = 0; i < half; i++)
      pair(partner, first + i, mirrors ? first + 2 * half - 1 - i : first + length - half + i);
  }
}

static void pair_the_rest(int hosts, int *partner) {
  int waiting = NM_IDLE;
  for (int host = 0; host < hosts; host++) {
    if (partner[host] != NM_IDLE)
      continue;
    if (waiting != NM_IDLE)
      pair(partner, waiting, host);
    waiting = waiting == NM_IDLE ? host : NM_IDLE;
  }
}

static void pair_at_random(int hosts, int round, int *partner) {
  int *order = nm_allocate(hosts, sizeof *order);
  for (int i = 0; i < hosts; i++) {
    const int place = (int)(nm_random_bits(nm_random_bits(0, round), i) % (i + 1));
    order[i] = order[place];
    order[place] = i;
  }
  for (int i = 0; i + 1 < hosts; i += 2)
    pair(partner, order[i], order[i + 1]);
  free(order);
}

// Blocks of two have no second way, so that round is a random one too.
void nm_pair_hosts(int hosts, int round, int *partner) {
  const int levels = count_levels(hosts);
  clear(hosts, partner);
  if (round == levels || round >= 2 * levels) {
    pair_at_random(hosts, round, partner);
    return;
  }
  pair_halves(hosts, levels - 1 - round % levels, round > levels, partner);
  pair_the_rest(hosts, partner);
}

void nm_pair_suspects(int hosts, int round, const bool *is_suspect, int *partner) {
  const int step = round % 2 ? hosts - 1 : 1;
  clear(hosts, partner);
  for (int host = 0; host < hosts; host++) {
    int other = (host + step) % hosts;
    while (is_suspect[host] && other != host && (is_suspect[other] || partner[other] != NM_IDLE))
      other = (other + step) % hosts;
    if (is_suspect[host] && other != host)
      pair(partner, host, other);
  }
}
