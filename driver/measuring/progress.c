#include "driver/measuring/progress.h"

#include "driver/measuring/sampling.h"
#include "driver/support/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// The time for sampling, and for some ten passes over the data by a middling core per thread.
static double rough_seconds(const nm_plan *plan, const nm_row *row) {
  const nm_problem problem = nm_case_problem(row->of);
  const double threads = sqrt(plan->hardware->cpu.units), on_host = problem.bytes / 1e10 + problem.flops / 2e10;
  if (row->window) // the length of a load is known
    return 0;
  if (!row->variant)
    return 5 * on_host / threads;
  const nm_sampling rules = nm_sampling_rules(plan->request, row->device->backend, INFINITY, 1);
  if (row->device->backend == NM_CUDA)
    return 15 * rules.sample_seconds + 3 * nm_problem_footprint(&problem) / 1e10 / threads;
  return rules.allowance / 2 + 10 * on_host / threads;
}

void nm_progress_start(nm_progress *progress, const nm_plan *plan, double deadline) {
  *progress = (nm_progress){plan,
                            nm_now(),
                            deadline,
                            .load_start = nm_now(),
                            .cost = nm_allocate(plan->row_count, sizeof(double)),
                            .on_terminal = isatty(STDERR_FILENO)};
  if (plan->request->is_quick_check) // its output is one line
    progress->shown_at = INFINITY;
  for (int row = 0; row < plan->row_count; row++)
    progress->cost_total += progress->cost[row] = rough_seconds(plan, &plan->rows[row]);
}

void nm_progress_count(nm_progress *progress, int row) {
  progress->cost_done += progress->cost[row];
  progress->rows_done++;
}

void nm_progress_show(nm_progress *progress, int row) {
  enum { SECONDS_OF_GUESS = 3 }; // the rough figure counts for this much against what has been measured
  const double now = nm_now();
  progress->load_has_begun |= progress->plan->rows[row].window > 0;
  if (!progress->load_has_begun)
    progress->load_start = now;
  // A log gets a line whenever the time has tripled; of a load, which may last for days, more.
  const double pause = progress->plan->request->windows ? fmax(5, (now - progress->load_start) / 10)
                                                        : fmax(10, 2 * (progress->shown_at - progress->start));
  if (now - progress->shown_at < (progress->on_terminal ? 0.25 : pause))
    return;
  progress->shown_at = now;
  const double pace = (now - progress->start + SECONDS_OF_GUESS) / (progress->cost_done + SECONDS_OF_GUESS);
  const double load_left = fmax(0, progress->plan->request->load_seconds - (now - progress->load_start));
  const double left =
      fmax(1, fmin(pace * (progress->cost_total - progress->cost_done) + load_left, progress->deadline - now));
  const nm_case *of = progress->plan->rows[row].of;
  char size[NM_SIZE_TEXT];
  nm_size_format(of->benchmark, of->extent, size);
  fprintf(stderr, "%s[%d/%d] about %.0f %s left: %.45s %.40s%s", progress->on_terminal ? "\r\033[K" : "",
          progress->rows_done, progress->plan->row_count, left < 120 ? left : left / 60, left < 120 ? "s" : "min",
          of->benchmark->name, size, progress->on_terminal ? "" : "\n");
}

void nm_progress_finish(nm_progress *progress) {
  if (progress->on_terminal)
    fputs("\r\033[K", stderr);
  free(progress->cost);
}
