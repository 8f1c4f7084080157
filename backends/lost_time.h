// Processor time that a sample's threads lost to other processes, to a quota or to the hypervisor.
#pragma once

#include "backends/backend.h"

typedef struct nm_thread_times {
  double wall, running;
  double queued; // ready, but waiting for a CPU; 0 where Linux does not say
  long sleeps;
} nm_thread_times;

// Of the calling thread, just before and just after its work.
nm_thread_times nm_thread_times_before(void);
nm_thread_times nm_thread_times_after(void);

// The step of the threads' clocks, which is 10 ms in some sandboxes.
double nm_thread_clock_step(void);

// A thread that sleeps, as at a barrier, loses nothing by that.
double nm_seconds_lost(nm_thread_times before, nm_thread_times after, double clock_step);

// Whether such losses, one for each thread, spoil a sample of this length. It reorders them.
bool nm_losses_disturb(double *lost, int threads, const nm_batch *batch, double seconds);

enum { NM_MOST_CPUS = 8192 };

// Many kernels count the time that a hypervisor takes as the thread's own, and show it only in /proc/stat. Its ticks
// are longer than most samples, so a sample is taken to lose the share that its CPU lost lately. Start with {0}.
typedef struct nm_steal {
  double read_at;
  int64_t ticks[NM_MOST_CPUS];
  double share[NM_MOST_CPUS]; // by the system's number
} nm_steal;

// Reads anew, unless the last time was too recent. `root` is "" but in tests.
void nm_steal_update(nm_steal *steal, const char *root, double now);
