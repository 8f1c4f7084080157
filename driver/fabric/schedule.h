// Who talks to whom. In a round each host has at most one partner, and all pairs work at once.
#pragma once

#include <stdbool.h>

enum { NM_IDLE = -1, NM_RETEST_ROUNDS = 2 };

// Those that are fixed in advance: 2 log2(hosts) + 2, rounded up.
int nm_round_count(int hosts);

// Gives each host its partner in a round, counted from 0, or NM_IDLE.
//
// The hosts are halved again and again, in the launcher's order. At each level two rounds pair every host with one in
// the other half of its block. So neighbours, which share a switch, show what a port can do, and every group of
// neighbours loads its uplinks to the full twice. The other rounds are at random.
void nm_pair_hosts(int hosts, int round, int *partner);

// A round in which only the suspects work, each with the nearest sound host after it, or in the second round before.
void nm_pair_suspects(int hosts, int round, const bool *is_suspect, int *partner);
