// From the host of each rank to the rank on each host and rail.
#pragma once

#include "driver/fabric/procedure.h"

// Sets the team's hosts, rails, host, rail and rank_at, which the caller frees. `host_of` has a number for each rank,
// which is the same for the ranks of one host. Hosts keep the order of their first ranks.
int nm_roster_make(const uint64_t *host_of, int ranks, nm_team *team, nm_error *error);
