// From a rank's worker to its supervisor.
#pragma once

#include "driver/fabric/lines.h"
#include "driver/fabric/options.h"
#include "driver/measuring/worker.h"

#include <limits.h>

typedef struct nm_rank_message {
  enum { NM_RANK_JOINED, NM_RANK_ROW, NM_RANK_DONE, NM_RANK_STALLED, NM_RANK_FAILED, NM_RANK_REFUSED } kind;
  nm_membership member;
  char transport[8], model[256], device_id[48];
  nm_fabric_row row;
  int asked, answered; // in the roll call of a rank that stalled
  nm_error cause;
} nm_rank_message;

_Static_assert(sizeof(nm_rank_message) <= PIPE_BUF, "a worker's message must arrive whole");

// The worker. Its context is the nm_fabric_request. A step's `first` is its nm_activity, and its `end` the round.
nm_worker_job nm_rank_work;
