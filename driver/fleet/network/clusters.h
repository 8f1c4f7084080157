// Correlation clustering: groups of hosts that are fast among themselves and slow with the rest.
#pragma once

#include <stdbool.h>

// Each host has a partner in each round, or -1. Both arrays are [round * hosts + host].
typedef struct nm_pairings {
  int hosts, rounds;
  int *partner;
  bool *is_slow;
} nm_pairings;

// Improves `group`, which gives each host a number below the count of hosts. A fast pair within a group gains 1, and a
// slow one costs `slow_cost`. Single hosts and whole groups move in turn, as in the Louvain method, until none gains.
void nm_cluster_hosts(const nm_pairings *pairs, int slow_cost, int *group);
