// Rows without a figure.
#include "driver/fleet/network/network.h"

// The first row with a wrong message between a rank and its peer, and whether the rank has such with several peers.
typedef struct damage {
  const nm_record_row *row;
  int receiver, sender;
  bool has_several_partners;
} damage;

static void note_damage(damage *of_rank, damage found) {
  const int ends[] = {found.receiver, found.sender};
  for (int e = 0; e < NM_LENGTH(ends); e++) {
    damage *known = &of_rank[ends[e]];
    if (!known->row)
      *known = found;
    known->has_several_partners |= known->receiver + known->sender != found.receiver + found.sender;
  }
}

// A rank whose only bad partner is also bad with others is cleared.
static void blame_ends(nm_fleet *fleet, nm_network_test *test, const damage *of_rank) {
  const nm_launch *launch = test->launch;
  for (int r = 0; r < launch->count; r++) {
    const damage *own = &of_rank[r];
    if (!own->row || (!own->has_several_partners && of_rank[own->receiver + own->sender - r].has_several_partners))
      continue;
    nm_find(fleet, &test->of_rank[r], NM_GRADE_WRONG, NULL,
            "a message from %s to %s arrived damaged, in %s over %s: %s%s",
            nm_rank_name(&fleet->pool, launch, &launch->ranks[own->sender]),
            nm_rank_name(&fleet->pool, launch, &launch->ranks[own->receiver]), own->row->benchmark, own->row->backend,
            own->row->reason, own->has_several_partners ? "; so did messages with other partners" : "");
  }
}

void nm_judge_messages(nm_fleet *fleet, nm_network_test *test) {
  const nm_launch *launch = test->launch;
  damage *of_rank = nm_allocate(launch->count, sizeof *of_rank);
  bool is_told[NM_STATUS_COUNT] = {[NM_STATUS_PASS] = true};
  for (int r = 0; r < launch->count; r++) {
    const nm_record *record = launch->ranks[r].record;
    NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
      const nm_rank *sender = row->status == NM_STATUS_WRONG ? nm_launch_peer(launch, row) : NULL;
      if (sender && sender != &launch->ranks[r]) {
        note_damage(of_rank, (damage){row, r, .sender = (int)(sender - launch->ranks)});
        continue;
      }
      if (is_told[row->status])
        continue;
      is_told[row->status] = true;
      if (row->status == NM_STATUS_WRONG)
        nm_find(fleet, &test->findings, NM_GRADE_WRONG, NULL, "%s over %s gave %s a wrong result: %s", row->benchmark,
                row->backend, record->host, row->reason);
      else
        nm_find(fleet, &test->findings, row->status == NM_STATUS_SKIPPED ? NM_GRADE_WARN : NM_GRADE_INCOMPLETE, NULL,
                "the network was not tested over %s, because of %s: %s", row->backend, record->host, row->reason);
    }
  }
  blame_ends(fleet, test, of_rank);
  free(of_rank);
}
