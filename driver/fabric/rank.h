// The worker of one rank, which alone calls MPI, CUDA and NCCL, and what it tells its supervisor.
//
// No rank can go on without the others. So what fails here is reported, and the worker then waits to be ended.
#pragma once

#include "driver/fabric/payload.h"

#include "backends/error.h"

// What the worker is doing, for the supervisor to record if it never ends.
typedef enum {
  NM_OWN_WORK, // it needs no other rank for it
  NM_POLLING,  // it waits for others, and calls nm_rank_poll meanwhile
  NM_BLOCKED,  // it waits for others inside a library
  NM_ACTIVITY_COUNT
} nm_activity;

// Each starts the time-out anew.
NM_EXTERN void nm_rank_begin(nm_activity activity);

// Shortly before the time-out it calls the roll, to learn whether this rank can still reach any other, and stops.
NM_EXTERN void nm_rank_poll(void);

NM_EXTERN void nm_rank_fail(const nm_error *cause) __attribute__((noreturn));

// All ranks call it.
NM_EXTERN void nm_rank_broadcast(void *data, size_t bytes, int from);
