#include "backends/lost_time.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

// An idle machine's interrupts and kernel threads stay below both.
static const double DISTURBING_SHARE = 0.05, DISTURBING_SECONDS = 50e-6;

// A thread that is woken waits about this long even for a free CPU.
static const double SECONDS_TO_WAKE = 25e-6;

static const double SECONDS_BETWEEN_STEAL_READINGS = 0.25;

static double seconds_running(void) {
  struct timespec time = {0};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

// The numbers of a line, counted from 0.
static int64_t number_at(char *text, int place) {
  int64_t number = 0;
  for (int i = 0; i <= place; i++)
    number = strtoll(text, &text, 10);
  return number;
}

static void read_waits(nm_thread_times *times) {
  char line[128] = "";
  FILE *file = fopen("/proc/thread-self/schedstat", "r");
  if (file) {
    times->queued = fgets(line, sizeof line, file) ? 1e-9 * (double)number_at(line, 1) : 0;
    fclose(file);
  }
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  times->sleeps = usage.ru_nvcsw;
}

// Reading its own clock often ends a thread's time slice, so that reading is the outermost.
nm_thread_times nm_thread_times_before(void) {
  nm_thread_times times = {.running = seconds_running()};
  read_waits(&times);
  times.wall = nm_now();
  return times;
}

nm_thread_times nm_thread_times_after(void) {
  nm_thread_times times = {.wall = nm_now()};
  read_waits(&times);
  times.running = seconds_running();
  return times;
}

// clock_getres says 1 ns even where the clock is coarse.
double nm_thread_clock_step(void) {
  static double step;
  const double first = step > 0 ? 0 : seconds_running();
  for (const double start = nm_now(); !(step > 0);)
    step = nm_now() - start > 1 ? INFINITY : seconds_running() - first;
  return step;
}

double nm_seconds_lost(nm_thread_times before, nm_thread_times after, double clock_step) {
  if (after.sleeps > before.sleeps)
    return fmax(0, after.queued - before.queued - SECONDS_TO_WAKE * (double)(after.sleeps - before.sleeps));
  return fmax(0, (after.wall - before.wall) - (after.running - before.running) - 2 * clock_step);
}

static int falling(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a < b) - (a > b);
}

bool nm_losses_disturb(double *lost, int threads, const nm_batch *batch, double seconds) {
  if (batch->feeders >= threads)
    return false;
  qsort(lost, threads, sizeof *lost, falling);
  // Threads with fixed shares all wait for the slowest. Those that balance their work make up for each other.
  const int counted = batch->is_balanced ? threads - batch->feeders : 1;
  double sum = 0;
  for (int t = 0; t < counted; t++)
    sum += lost[batch->feeders + t];
  return sum / counted > fmax(DISTURBING_SECONDS, DISTURBING_SHARE * seconds);
}

void nm_steal_update(nm_steal *steal, const char *root, double now) {
  enum { STEAL_COLUMN = 8 };
  const bool is_first = steal->read_at == 0;
  const double seconds = now - steal->read_at;
  if (!is_first && seconds < SECONDS_BETWEEN_STEAL_READINGS)
    return;
  steal->read_at = now;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/proc/stat", root);
  FILE *file = fopen(path, "r");
  if (!file)
    return;
  for (char line[512]; fgets(line, sizeof line, file) && strncmp(line, "cpu", strlen("cpu")) == 0;) {
    char *numbers = line + strlen("cpu");
    const int64_t cpu = number_at(numbers, 0), ticks = number_at(numbers, STEAL_COLUMN);
    if (!isdigit((unsigned char)*numbers) || cpu >= NM_MOST_CPUS)
      continue;
    // One tick may be rounding alone.
    const double stolen = (double)(ticks - steal->ticks[cpu] - 1) / (double)sysconf(_SC_CLK_TCK);
    steal->share[cpu] = is_first ? 0 : fmax(0, stolen / seconds);
    steal->ticks[cpu] = ticks;
  }
  fclose(file);
}
