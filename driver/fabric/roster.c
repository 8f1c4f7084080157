#include "driver/fabric/roster.h"

#include "driver/support/groups.h"
#include "driver/support/memory.h"

#include <inttypes.h>

static int seat_ranks(const nm_groups *hosts, const uint64_t *host_of, int ranks, nm_team *team, nm_error *error) {
  const bool is_one_host = hosts->count == 1;
  team->is_on_one_host = is_one_host;
  team->hosts = is_one_host ? ranks : hosts->count;
  team->rails = is_one_host ? 1 : hosts->group[0].count;
  NM_EACH (const nm_group, host, hosts->group, hosts->count)
    if (host->count != hosts->group[0].count)
      return nm_fail(error, "one host has %d ranks and another %d: start the same number on each",
                     hosts->group[0].count, host->count);
  int *rank_at = nm_allocate(ranks, sizeof *rank_at);
  int seat = 0;
  NM_EACH (const nm_group, host, hosts->group, hosts->count)
    for (int i = 0; i < host->count; i++, seat++) {
      rank_at[seat] = (int)((const uint64_t *)host->item[i] - host_of);
      if (rank_at[seat] != team->rank)
        continue;
      team->host = seat / team->rails;
      team->rail = seat % team->rails;
    }
  team->rank_at = rank_at;
  return 0;
}

int nm_roster_make(const uint64_t *host_of, int ranks, nm_team *team, nm_error *error) {
  if (ranks < 2)
    return nm_fail(error, "MPI sees only one rank: start two or more, with mpirun, or with srun and the --mpi option "
                          "that suits this MPI (`srun --mpi=list`)");
  nm_groups hosts = {0};
  for (int rank = 0; rank < ranks; rank++)
    nm_groups_add(&hosts, &host_of[rank], "%" PRIx64, host_of[rank]);
  const int status = seat_ranks(&hosts, host_of, ranks, team, error);
  nm_groups_free(&hosts);
  return status;
}
