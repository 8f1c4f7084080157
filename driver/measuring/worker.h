// A child process that does what may crash or hang, and sends fixed-size messages back. It is forked, so it sees the
// supervisor's memory as it was; the supervisor must not have used CUDA or started OpenMP threads.
#pragma once

#include "backends/error.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// In memory that both share, so that announcing a step wakes no other process during a measurement.
typedef struct nm_worker_step {
  atomic_int first, end; // what to blame if the step never ends
  atomic_uint serial;
  atomic_bool finished; // the work returned, rather than something in it calling exit
} nm_worker_step;

typedef struct nm_worker {
  pid_t process; // 0 once it has been waited for
  int pipe;
  nm_worker_step *step;
  double timeout, step_seen_at;
  unsigned serial_seen;
  int sharers; // how many workers are waited for in turn: the wait is divided among them
  int signal;  // that ended it, or 0
} nm_worker;

typedef enum {
  NM_WORKER_MESSAGE,
  NM_WORKER_BUSY,     // nothing yet; ask again
  NM_WORKER_FINISHED, // its function returned
  NM_WORKER_CRASHED,
  NM_WORKER_HUNG, // one step took longer than the time-out
} nm_worker_event;

typedef void nm_worker_job(nm_worker *worker, void *context);

int nm_worker_start(nm_worker *worker, nm_worker_job *work, void *context, double timeout, nm_error *error);

// Waits a short while, or until a signal arrives. A crash or a hang is described in `cause`.
nm_worker_event nm_worker_wait(nm_worker *worker, void *message, size_t bytes, nm_error *cause);

// Ends the process at once. What it has sent can still be waited for.
void nm_worker_kill(const nm_worker *worker);

// Kills it if need be, and frees the rest. A process stuck in the driver is left behind rather than waited for.
void nm_worker_stop(nm_worker *worker);

// For the worker. A message is at most PIPE_BUF bytes, so that it arrives whole or not at all.
void nm_worker_send(const nm_worker *worker, const void *message, size_t bytes);
void nm_worker_begin_step(const nm_worker *worker, int first, int end);
