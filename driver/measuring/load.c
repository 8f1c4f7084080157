#include "driver/measuring/load.h"

#include "driver/measuring/trial.h"
#include "driver/support/memory.h"

#include <stdlib.h>

enum { SAMPLES_PER_WINDOW = 20 };

typedef struct burden {
  const nm_case *of;
  nm_workload workload;
  nm_placement placement;
  nm_injection injection;
  nm_trial trial;
} burden;

typedef struct loading {
  const nm_worker *worker;
  const nm_assignment *assignment;
  nm_device host, device;
  nm_watch *watch;
  burden *burdens;
  int count;
} loading;

static bool is_pending(const loading *run, int row) {
  return !run->assignment->recorded[row];
}

static void settle_rows(const loading *run, int first, int end, nm_status status, nm_outcome *outcome) {
  outcome->status = status;
  for (outcome->row = first; outcome->row < end; outcome->row++)
    if (is_pending(run, outcome->row))
      nm_assignment_report(run->assignment, run->worker, outcome, run->watch);
}

static int check_room(const loading *run, const burden *load, nm_error *error) {
  const nm_variant *variant = run->assignment->plan->rows[load->of->first_row].variant;
  const nm_device_info *info = &run->device.info;
  const nm_call call = {load->of->benchmark, variant, &load->workload.problem, .device = &run->device};
  const double needed = variant->scratch_bytes ? (double)variant->scratch_bytes(&call) : 0;
  if (needed <= (double)info->available_bytes)
    return 0;
  return nm_fail(error, "the memory is occupied: the test needs %.1f GiB, and %.1f of %.1f GiB is free%s",
                 needed / 0x1p30, (double)info->available_bytes / 0x1p30, (double)info->memory_bytes / 0x1p30,
                 info->gpu.board.has_c2c && !info->gpu.shares_host_memory
                     ? "; Linux may hold its page cache there, so drop that first"
                     : "");
}

// What cannot be set up gets its rows now, and the others go on.
static void set_up(const loading *run, burden *load) {
  const nm_plan *plan = run->assignment->plan;
  const nm_case *of = load->of;
  nm_outcome failure = {0};
  nm_worker_begin_step(run->worker, of->first_row, of->end_row);
  const char *missing = nm_variant_obstacle(plan->rows[of->first_row].variant, &run->device.info);
  if (missing) {
    nm_fail(&failure.reason, "%s", missing);
    settle_rows(run, of->first_row, of->end_row, NM_STATUS_SKIPPED, &failure);
    return;
  }
  if (nm_workload_create(&load->workload, of, 0, plan->request->seed, &run->host, &failure.reason) != 0 ||
      check_room(run, load, &failure.reason) != 0 ||
      nm_placement_create(&load->placement, &load->workload, &run->device, &failure.reason) != 0) {
    settle_rows(run, of->first_row, of->end_row, NM_STATUS_ERROR, &failure);
    return;
  }
  const char *obstacle = nm_injection_plan(&load->workload, plan->request->fault, &load->injection);
  if (obstacle) {
    nm_fail(&failure.reason, "%s", obstacle);
    settle_rows(run, of->first_row, of->end_row, NM_STATUS_SKIPPED, &failure);
  } else if (nm_trial_create(&load->trial, &plan->rows[of->first_row], &load->placement) != 0) {
    settle_rows(run, of->first_row, of->end_row, NM_STATUS_ERROR, &load->trial.outcome);
  }
  load->trial.is_watched = true;
  load->trial.batch.is_balanced = true;
  load->trial.batch.feeders = run->assignment->shift->feeders;
}

// The one that has had least of this window, or NULL if all have their rows. Once the window is over, only those that
// lack a sample count.
static burden *next_turn(const loading *run, int window, bool is_over) {
  burden *least = NULL;
  NM_EACH (burden, load, run->burdens, run->count)
    if (is_pending(run, load->of->first_row + window) && (!is_over || nm_needs_sample(&load->trial.outcome)) &&
        (!least || load->trial.spent < least->trial.spent))
      least = load;
  return least;
}

// `progress` is the part of the window that has passed: the samples are spread over it.
static int take_turn(const loading *run, burden *load, int row, double progress) {
  nm_outcome *outcome = &load->trial.outcome;
  const double start = nm_now();
  nm_worker_begin_step(run->worker, row, row + 1);
  const int verdict = nm_trial_validate(&load->trial, &load->injection);
  load->trial.spent += nm_now() - start;
  if (verdict != 0) {
    settle_rows(run, row, row + 1, verdict > 0 ? NM_STATUS_WRONG : NM_STATUS_ERROR, outcome);
    return verdict < 0 ? -1 : 0;
  }
  outcome->validated_calls++;
  const int taken = nm_undisturbed_count(outcome);
  if (taken < SAMPLES_PER_WINDOW && taken <= progress * SAMPLES_PER_WINDOW)
    nm_trial_keep_sample(&load->trial);
  return 0;
}

static int run_window(const loading *run, int window, double end) {
  const double start = nm_now();
  NM_EACH (burden, load, run->burdens, run->count) {
    load->trial.spent = 0;
    load->trial.outcome = (nm_outcome){.timing = NM_SINGLE, .stopped = NM_STOPPED_TIME, .calls_per_sample = 1};
  }
  for (burden *load; (load = next_turn(run, window, nm_now() >= end));)
    if (take_turn(run, load, load->of->first_row + window, end > start ? (nm_now() - start) / (end - start) : 1) != 0)
      return -1;
  nm_watch *watch = run->watch; // one row carries the window's telemetry
  NM_EACH (burden, load, run->burdens, run->count) {
    nm_outcome *outcome = &load->trial.outcome;
    outcome->row = load->of->first_row + window;
    outcome->status = NM_STATUS_PASS;
    if (!is_pending(run, outcome->row))
      continue;
    nm_assignment_report(run->assignment, run->worker, outcome, watch);
    watch = NULL;
  }
  return 0;
}

static void run_windows(const loading *run) {
  const nm_request *request = run->assignment->plan->request;
  double end = nm_now();
  for (int window = 0; window < request->windows; window++)
    if (next_turn(run, window, false) && run_window(run, window, end += request->load_seconds / request->windows) != 0)
      return;
}

static void load_device(loading *run) {
  const nm_shift *shift = run->assignment->shift;
  run->burdens = nm_allocate(shift->end_case - shift->first_case, sizeof *run->burdens);
  for (int c = shift->first_case; c < shift->end_case; c++) {
    burden *load = &run->burdens[run->count];
    load->of = &run->assignment->plan->cases[c];
    if (!is_pending(run, load->of->end_row - 1))
      continue;
    run->count++;
    set_up(run, load);
  }
  run_windows(run);
  NM_EACH (burden, load, run->burdens, run->count) {
    nm_trial_free(&load->trial);
    nm_placement_free(&load->placement);
    nm_workload_free(&load->workload);
  }
  free(run->burdens);
}

void nm_load(nm_worker *worker, void *assignment) {
  loading run = {.worker = worker, .assignment = assignment};
  const nm_shift *shift = run.assignment->shift;
  const nm_device_info *info = run.assignment->plan->rows[shift->first_row].device;
  const nm_backend *backend = nm_backend_get(info->backend);
  nm_outcome failure = {0};
  nm_worker_begin_step(worker, shift->first_row, shift->end_row);
  int status = nm_backend_get(NM_OPENMP)->open(&shift->host, &run.host, &failure.reason);
  run.device = run.host;
  if (status == 0 && info->backend != NM_OPENMP)
    status = backend->open(info, &run.device, &failure.reason);
  run.watch = backend->watch ? backend->watch(info) : NULL; // if it cannot be opened, its sensors may say why
  if (status == 0) {
    load_device(&run);
    backend->close(&run.device);
  } else {
    settle_rows(&run, shift->first_row, shift->end_row, NM_STATUS_ERROR, &failure);
  }
  if (run.watch)
    backend->unwatch(run.watch);
}
