#include "driver/measuring/measure.h"

#include "driver/measuring/baton.h"
#include "driver/measuring/companion.h"
#include "driver/measuring/sampling.h"
#include "driver/support/memory.h"
#include "driver/validating/saved.h"

#include <stdlib.h>

typedef struct worker_state {
  const nm_worker *worker;
  const nm_assignment *assignment;
  nm_device host, gpu;
  bool has_gpu;
  nm_watch *watch; // of the GPU, in an acceptance
  double *medians; // by row; 0 unless it passed in this process
} worker_state;

// The rows of one case on one device.
typedef struct span {
  int first, end;
} span;

static const nm_injection no_injection = {.fault = NM_NO_FAULT};

static bool is_pending(const worker_state *run, int row) {
  return !run->assignment->recorded[row];
}

static int count_pending(const worker_state *run, span rows) {
  int count = 0;
  for (int row = rows.first; row < rows.end; row++)
    count += is_pending(run, row);
  return count;
}

void nm_assignment_report(const nm_assignment *assignment, const nm_worker *worker, nm_outcome *outcome,
                          nm_watch *watch) {
  // A failure must not be lost to a sensor that hangs with it, so its telemetry waits for a later row.
  outcome->has_telemetry = watch && outcome->status != NM_STATUS_WRONG;
  if (outcome->has_telemetry)
    outcome->telemetry = nm_backend_get(NM_CUDA)->collect(watch);
  nm_worker_send(worker, outcome, sizeof *outcome);
  assignment->recorded[outcome->row] = true; // this process's own copy
}

static void send(const worker_state *run, int row, nm_status status, nm_outcome *outcome) {
  outcome->row = row;
  outcome->status = status;
  run->medians[row] =
      status == NM_STATUS_PASS && run->assignment->plan->rows[row].variant ? nm_sampling_median(outcome).median : 0;
  const bool is_last = row + 1 == run->assignment->shift->end_row || status == NM_STATUS_ERROR;
  nm_assignment_report(run->assignment, run->worker, outcome, is_last ? run->watch : NULL);
}

static void send_all(const worker_state *run, span rows, nm_status status, const char *reason) {
  nm_outcome outcome = {0};
  nm_fail(&outcome.reason, "%s", reason);
  for (int row = rows.first; row < rows.end; row++)
    if (is_pending(run, row))
      send(run, row, status, &outcome);
}

static int fail_all(const worker_state *run, span rows, const nm_error *cause) {
  send_all(run, rows, NM_STATUS_ERROR, cause->text);
  return -1;
}

// Sends the row if a trial's step did not succeed. -1 if that was an error.
static int settle(const worker_state *run, int row, nm_trial *trial, int verdict) {
  if (verdict != 0)
    send(run, row, verdict > 0 ? NM_STATUS_WRONG : NM_STATUS_ERROR, &trial->outcome);
  return verdict < 0 ? -1 : 0;
}

// A ceiling that fails now has passed before, and its own row is written. So the rows beside it carry the news.
static int settle_companion(const worker_state *run, span rows, const nm_companion *companion, int verdict) {
  if (verdict == 0)
    return 0;
  nm_error cause;
  nm_fail(&cause, "%s/%s, sampled in turn with it: %s", companion->probe->of->benchmark->name,
          companion->probe->variant->name, companion->trial.outcome.reason.text);
  send_all(run, rows, verdict > 0 ? NM_STATUS_WRONG : NM_STATUS_ERROR, cause.text);
  return -1;
}

static int start_trial(const worker_state *run, int row, nm_trial *trial, nm_placement *placement,
                       const nm_injection *injection) {
  nm_worker_begin_step(run->worker, row, row + 1);
  if (nm_trial_create(trial, &run->assignment->plan->rows[row], placement) != 0)
    return -1;
  return nm_trial_validate(trial, injection);
}

static int validate_extra_set(const worker_state *run, span rows, nm_placement *placement) {
  const nm_problem *problem = &placement->workload->problem;
  char size[NM_SIZE_TEXT];
  nm_size_format(placement->workload->benchmark, problem->extent, size);
  int status = 0;
  for (int row = rows.first; row < rows.end && status == 0; row++) {
    if (!is_pending(run, row))
      continue;
    nm_trial trial;
    const int verdict = start_trial(run, row, &trial, placement, &no_injection);
    nm_fail(&trial.outcome.reason, "on input set %d (%s): %s", problem->input_set, size, trial.outcome.reason.text);
    status = settle(run, row, &trial, verdict);
    nm_trial_free(&trial);
  }
  return status;
}

static void let_other_run_go(const worker_state *run) {
  if (run->assignment->plan->request->is_turn)
    nm_baton_pass();
}

static int take_round(const worker_state *run, span rows, nm_trial *trials, nm_companion *companion,
                      const nm_sampling *rules) {
  bool are_cold = companion->probe && nm_sampling_has_time(rules, &companion->trial);
  if (are_cold) {
    nm_worker_begin_step(run->worker, rows.first, rows.end);
    nm_trial *probe = &companion->trial;
    if (settle_companion(run, rows, companion, nm_trial_rewarm(probe) != 0 ? -1 : nm_trial_sample(probe)) != 0)
      return -1;
  }
  for (int row = rows.first; row < rows.end; row++) {
    nm_trial *trial = &trials[row - rows.first];
    if (!is_pending(run, row) || !nm_sampling_has_time(rules, trial))
      continue;
    nm_worker_begin_step(run->worker, row, row + 1);
    if (settle(run, row, trial, are_cold && nm_trial_rewarm(trial) != 0 ? -1 : nm_trial_sample(trial)) != 0)
      return -1;
    are_cold = false; // the variants share their arrays
    let_other_run_go(run);
  }
  return 0;
}

// Every variant, and their ceiling, takes one sample a round, so that drift hits all alike.
static int sample_in_turn(const worker_state *run, span rows, nm_trial *trials, nm_companion *companion,
                          const nm_device *device, const nm_sampling *rules) {
  const nm_backend *backend = nm_backend_get(device->info.backend);
  let_other_run_go(run);
  backend->throttled(device); // what went before is not these samples'
  for (int unsure = 1; unsure;) {
    if (take_round(run, rows, trials, companion, rules) != 0)
      return -1;
    const bool throttled = backend->throttled(device);
    unsure = 0;
    for (int row = rows.first; row < rows.end; row++) {
      nm_trial *trial = &trials[row - rows.first];
      while (trial->samples_marked < trial->outcome.sample_count)
        trial->outcome.throttled[trial->samples_marked++] = throttled;
      unsure += is_pending(run, row) && nm_sampling_has_time(rules, trial) && !nm_sampling_converged(&trial->outcome);
    }
  }
  return 0;
}

static int start_companion(const worker_state *run, span rows, nm_companion *companion, const nm_placement *placement,
                           const nm_sampling *rules) {
  const nm_plan *plan = run->assignment->plan;
  companion->probe = nm_companion_choose(plan, &plan->rows[rows.first], run->medians);
  if (!companion->probe)
    return 0;
  nm_worker_begin_step(run->worker, rows.first, rows.end);
  const double seconds = run->medians[companion->probe - plan->rows];
  return settle_companion(run, rows, companion,
                          nm_companion_start(companion, seconds, placement, rules->sample_seconds));
}

static int time_trials(const worker_state *run, span rows, nm_placement *placement, nm_trial *trials,
                       nm_companion *companion) {
  const nm_plan *plan = run->assignment->plan;
  const nm_sampling rules =
      nm_sampling_rules(plan->request, placement->device->info.backend, run->assignment->deadline - nm_now(),
                        count_pending(run, (span){0, plan->row_count}));
  nm_injection injection;
  const char *obstacle = nm_injection_plan(placement->workload, plan->request->fault, &injection);
  if (obstacle)
    send_all(run, rows, NM_STATUS_SKIPPED, obstacle);
  double transfer_seconds = 0;
  nm_error error;
  if (placement->staging.data && nm_placement_time_transfers(placement, &transfer_seconds, &error) != 0)
    return fail_all(run, rows, &error);

  for (int row = rows.first; row < rows.end; row++) {
    nm_trial *trial = &trials[row - rows.first];
    if (is_pending(run, row) && settle(run, row, trial, start_trial(run, row, trial, placement, &injection)) != 0)
      return -1;
    if (is_pending(run, row) && settle(run, row, trial, nm_trial_calibrate(trial, rules.sample_seconds)) != 0)
      return -1;
  }
  if (count_pending(run, rows) && start_companion(run, rows, companion, placement, &rules) != 0)
    return -1;
  if (sample_in_turn(run, rows, trials, companion, placement->device, &rules) != 0)
    return -1;
  nm_worker_begin_step(run->worker, rows.first, rows.end);
  if (companion->probe &&
      settle_companion(run, rows, companion, nm_trial_validate(&companion->trial, &no_injection)) != 0)
    return -1;
  for (int row = rows.first; row < rows.end; row++) {
    nm_trial *trial = &trials[row - rows.first];
    if (!is_pending(run, row))
      continue;
    nm_worker_begin_step(run->worker, row, row + 1);
    const int verdict = nm_trial_validate(trial, &injection);
    nm_fail(&trial->outcome.reason, "after timing: %s", trial->outcome.reason.text);
    trial->outcome.stopped = nm_sampling_converged(&trial->outcome) ? NM_STOPPED_CONVERGED : NM_STOPPED_TIME;
    trial->outcome.transfer_seconds = transfer_seconds;
    nm_companion_lend(companion, plan, &trial->outcome);
    if (verdict == 0)
      send(run, row, NM_STATUS_PASS, &trial->outcome);
    else if (settle(run, row, trial, verdict) != 0)
      return -1;
  }
  return 0;
}

static int measure_timed_set(const worker_state *run, span rows, nm_placement *placement) {
  nm_trial *trials = nm_allocate(rows.end - rows.first, sizeof *trials);
  nm_companion *companion = nm_allocate(1, sizeof *companion);
  const int status = time_trials(run, rows, placement, trials, companion);
  nm_companion_free(companion);
  free(companion);
  for (int t = 0; t < rows.end - rows.first; t++)
    nm_trial_free(&trials[t]);
  free(trials);
  return status;
}

static const nm_device *open_device(worker_state *run, const nm_device_info *info, nm_error *error) {
  if (info->backend == NM_OPENMP)
    return &run->host;
  // Opening is also what makes a GPU the current one, so only one is open at a time.
  const nm_backend *backend = nm_backend_get(info->backend);
  if (run->has_gpu && run->gpu.info.index == info->index)
    return &run->gpu;
  if (run->has_gpu)
    backend->close(&run->gpu);
  run->has_gpu = backend->open(info, &run->gpu, error) == 0;
  // The shifts of an acceptance have one GPU each. If that cannot be opened, its sensors may say why.
  if (backend->watch && run->assignment->plan->request->windows)
    run->watch = backend->watch(info);
  return run->has_gpu ? &run->gpu : NULL;
}

static int measure_on_device(worker_state *run, span rows, nm_workload *workloads, int set_count) {
  const nm_row *planned = run->assignment->plan->rows;
  for (int row = rows.first; row < rows.end; row++) {
    const char *reason = nm_variant_obstacle(planned[row].variant, planned[row].device);
    if (reason)
      send_all(run, (span){row, row + 1}, NM_STATUS_SKIPPED, reason);
  }
  int status = 0;
  for (int set = set_count - 1; set >= 0 && status == 0 && count_pending(run, rows); set--) {
    nm_worker_begin_step(run->worker, rows.first, rows.end);
    nm_placement placement = {0};
    nm_error error;
    const nm_device *device = open_device(run, planned[rows.first].device, &error);
    if (planned[rows.first].path)
      run->gpu.info.gpu.peer = nm_row_peer(&planned[rows.first]);
    if (!device || nm_placement_create(&placement, &workloads[set], device, &error) != 0)
      status = fail_all(run, rows, &error);
    else
      status = set ? validate_extra_set(run, rows, &placement) : measure_timed_set(run, rows, &placement);
    nm_placement_free(&placement);
  }
  return status;
}

// False if the reference cannot judge anything.
static bool send_reference(const worker_state *run, span rows, const nm_workload *workload) {
  nm_outcome outcome = {.timing = NM_SINGLE,
                        .stopped = NM_STOPPED_ONCE,
                        .calls_per_sample = 1,
                        .sample_count = 1,
                        .samples = {workload->reference_seconds}};
  const nm_fitness fitness = nm_workload_check(workload, &outcome.reason);
  if (fitness == NM_WORKLOAD_INCONCLUSIVE) {
    send_all(run, rows, NM_STATUS_INCONCLUSIVE, outcome.reason.text);
    return false;
  }
  if (fitness == NM_WORKLOAD_FAULTY) {
    nm_fail(&outcome.reason, "the reference itself fails: %s", outcome.reason.text);
    send_all(run, (span){rows.first, rows.first + 1}, NM_STATUS_WRONG, outcome.reason.text);
    send_all(run, rows, NM_STATUS_ERROR, outcome.reason.text);
    return false;
  }
  if (run->assignment->plan->request->fault != NM_NO_FAULT)
    send_all(run, (span){rows.first, rows.first + 1}, NM_STATUS_SKIPPED, "no fault is injected into the reference");
  if (workload->was_saved)
    send_all(run, (span){rows.first, rows.first + 1}, NM_STATUS_SKIPPED, "its results were read from --references");
  if (is_pending(run, rows.first))
    send(run, rows.first, NM_STATUS_PASS, &outcome);
  return true;
}

static int measure_workloads(worker_state *run, const nm_case *of, nm_workload *workloads, int set_count) {
  const nm_plan *plan = run->assignment->plan;
  const span all = {of->first_row, of->end_row};
  nm_error error;
  nm_worker_begin_step(run->worker, all.first, all.end);
  // Only a reference with derived bounds takes longer than reading its results would.
  const char *folder = of->benchmark->bound ? plan->request->references : NULL;
  for (int set = 0; set < set_count; set++) {
    nm_workload *workload = &workloads[set];
    if (nm_workload_pose(workload, of, set, plan->request->seed, &run->host, &error) != 0 ||
        (folder ? nm_workload_recall(workload, folder, &error) : nm_workload_solve(workload, &error)) != 0)
      return fail_all(run, all, &error);
  }
  const int first_variant = all.first + !plan->rows[all.first].variant;
  if (first_variant > all.first && !send_reference(run, all, workloads))
    return 0;
  for (span rows = {first_variant, first_variant}; rows.first < all.end; rows.first = rows.end) {
    while (rows.end < all.end && plan->rows[rows.end].device == plan->rows[rows.first].device &&
           plan->rows[rows.end].path == plan->rows[rows.first].path)
      rows.end++;
    if (measure_on_device(run, rows, workloads, set_count) != 0)
      return -1;
  }
  return 0;
}

static int measure_case(worker_state *run, const nm_case *of) {
  const int set_count = 1 + of->benchmark->extra_input_sets;
  nm_workload *workloads = nm_allocate(set_count, sizeof *workloads);
  const int status = measure_workloads(run, of, workloads, set_count);
  for (int set = 0; set < set_count; set++)
    nm_workload_free(&workloads[set]);
  free(workloads);
  return status;
}

void nm_measure(nm_worker *worker, void *assignment) {
  worker_state run = {.worker = worker, .assignment = assignment};
  const nm_plan *plan = run.assignment->plan;
  run.medians = nm_allocate(plan->row_count, sizeof *run.medians);
  nm_error error;
  const nm_shift *shift = run.assignment->shift;
  nm_worker_begin_step(worker, shift->first_row, shift->end_row);
  int status = nm_backend_get(NM_OPENMP)->open(&shift->host, &run.host, &error);
  if (status != 0)
    fail_all(&run, (span){shift->first_row, shift->end_row}, &error);
  for (const nm_case *of = plan->cases + shift->first_case; of < plan->cases + shift->end_case && status == 0; of++)
    if (count_pending(&run, (span){of->first_row, of->end_row}))
      status = measure_case(&run, of);
  if (run.watch)
    nm_backend_get(NM_CUDA)->unwatch(run.watch);
  if (run.has_gpu)
    nm_backend_get(NM_CUDA)->close(&run.gpu);
  free(run.medians);
}
