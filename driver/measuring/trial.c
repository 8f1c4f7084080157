#include "driver/measuring/trial.h"

#include <math.h>

// A graph's nodes cost memory and time to build; a loop on the CPU costs nothing.
enum { MOST_GPU_CALLS = 256, MOST_CPU_CALLS = 1 << 18 };

// The validation's own run has warmed up a call that takes longer than this.
static const double SECONDS_WARM_ENOUGH = 0.02;

static const nm_backend *backend_of(const nm_trial *trial) {
  return nm_backend_get(trial->call.device->info.backend);
}

static int issue_call(void *context, int index, nm_error *error) {
  nm_call *call = context;
  call->index = index;
  return call->variant->run(call, error);
}

static void wake_threads(void *context) {
  const nm_call *call = context;
  call->variant->wake(call);
}

static void set_batch(nm_trial *trial, nm_timing timing, int calls) {
  if (trial->batch.recording)
    backend_of(trial)->forget(&trial->batch);
  trial->batch =
      (nm_batch){issue_call, &trial->call, timing, .calls = calls + (trial->call.variant->alternates && calls % 2)};
  trial->batch.wake = trial->call.variant->wake ? wake_threads : NULL;
}

static int run_batch(nm_trial *trial) {
  const nm_backend *backend = backend_of(trial);
  if (backend->run(trial->call.device, &trial->batch, &trial->last_seconds, &trial->outcome.reason) != 0)
    return -1;
  trial->was_disturbed =
      trial->is_watched && backend->disturbed(trial->call.device, &trial->batch, trial->last_seconds);
  return 0;
}

int nm_trial_create(nm_trial *trial, const nm_row *row, nm_placement *placement) {
  const nm_variant *variant = row->variant;
  nm_call *call = &trial->call;
  nm_error *error = &trial->outcome.reason;
  *trial = (nm_trial){
      .placement = placement,
      .call = {row->of->benchmark, variant, &placement->workload->problem, placement->device, .shape = row->shape},
  };
  set_batch(trial, NM_STREAM, 1);
  if (variant->scratch_bytes) {
    call->scratch_bytes = variant->scratch_bytes(call);
    if (nm_buffer_create(&trial->scratch, call->device, call->scratch_bytes, NM_ON_DEVICE, call->problem->array_count,
                         error) != 0 ||
        nm_buffer_fill(&trial->scratch, 0, error) != 0)
      return -1;
    call->scratch = trial->scratch.data;
  }
  if (nm_placement_bind(placement, call, error) != 0)
    return -1;
  return variant->prepare ? variant->prepare(call, error) : 0;
}

void nm_trial_free(nm_trial *trial) {
  if (!trial->placement)
    return;
  if (trial->batch.recording)
    backend_of(trial)->forget(&trial->batch);
  if (trial->call.variant->release && trial->call.state)
    trial->call.variant->release(&trial->call);
  nm_buffer_free(&trial->scratch);
  trial->placement = NULL;
}

int nm_trial_validate(nm_trial *trial, const nm_injection *injection) {
  nm_placement *placement = trial->placement;
  const bool column_major = trial->call.variant->column_major;
  nm_error *error = &trial->outcome.reason;
  if (trial->call.benchmark->reference_follows_shape &&
      nm_workload_follow(placement->workload, &trial->call, error) != 0)
    return -1;
  const bool by_user = trial->call.variant->by_user;
  nm_input_sums inputs;
  if ((by_user && nm_placement_sum_inputs(placement, &inputs, error) != 0) ||
      nm_placement_reset(placement, column_major, error) != 0 ||
      nm_injection_before(injection, placement, column_major, error) != 0 ||
      (injection->fault != NM_FAULT_SKIP && run_batch(trial) != 0) ||
      (trial->call.variant->collect && trial->call.variant->collect(&trial->call, error) != 0) ||
      nm_injection_after(injection, placement, column_major, error) != 0)
    return -1;
  int verdict = nm_placement_check(placement, column_major, error);
  if (verdict == 0 && trial->scratch.data)
    verdict = nm_buffer_check_guards(&trial->scratch, "its scratch memory", error);
  if (verdict == 0 && by_user)
    verdict = nm_placement_check_inputs(placement, &inputs, error);
  // The next variant must not fail for what this one did to the inputs.
  return verdict > 0 && nm_placement_repair(placement, error) != 0 ? -1 : verdict;
}

static bool works_in_place(const nm_problem *problem) {
  for (int a = 0; a < problem->array_count; a++)
    if (problem->array[a].access == NM_IN_OUT)
      return true;
  return false;
}

static int restore_and_run(nm_trial *trial) {
  if (nm_placement_restore(trial->placement, trial->call.variant->column_major, &trial->outcome.reason) != 0)
    return -1;
  return run_batch(trial);
}

int nm_trial_calibrate(nm_trial *trial, double sample_seconds) {
  const nm_backend *backend = backend_of(trial);
  nm_outcome *outcome = &trial->outcome;
  outcome->library = trial->call.library;
  if (backend->inspect && backend->inspect(trial->call.device, &trial->batch, &outcome->launch, &outcome->reason) != 0)
    return -1;
  // A GPU's first call may have spent its time loading code.
  const bool is_warm = !backend->inspect && trial->last_seconds > SECONDS_WARM_ENOUGH;
  if (!is_warm && restore_and_run(trial) != 0)
    return -1;
  outcome->timing = works_in_place(trial->call.problem) ? NM_SINGLE : trial->call.variant->timing;
  const double most = outcome->timing == NM_SINGLE ? 1 : backend->inspect ? MOST_GPU_CALLS : MOST_CPU_CALLS;
  set_batch(trial, outcome->timing, (int)fmin(most, ceil(sample_seconds * trial->batch.calls / trial->last_seconds)));
  outcome->calls_per_sample = trial->batch.calls;
  return is_warm || outcome->timing == NM_SINGLE ? 0 : run_batch(trial);
}

int nm_trial_rewarm(nm_trial *trial) {
  const nm_device_info *device = &trial->call.device->info;
  // A CPU's last level keeps part of an array several times its size from one call to the next.
  const bool cache_helps =
      device->backend == NM_OPENMP || nm_problem_is_cached(trial->call.problem, nm_device_cache_bytes(device));
  return cache_helps && trial->last_seconds < SECONDS_WARM_ENOUGH ? restore_and_run(trial) : 0;
}

void nm_trial_keep_sample(nm_trial *trial) {
  nm_outcome *outcome = &trial->outcome;
  if (trial->was_disturbed && outcome->disturbed_count == NM_MAX_DISTURBED)
    return;
  outcome->disturbed_count += trial->was_disturbed;
  outcome->disturbed[outcome->sample_count] = trial->was_disturbed;
  outcome->samples[outcome->sample_count++] = trial->last_seconds / trial->batch.calls;
}

int nm_trial_sample(nm_trial *trial) {
  const double start = nm_now();
  trial->is_watched = true;
  if (restore_and_run(trial) != 0)
    return -1;
  nm_trial_keep_sample(trial);
  *(trial->was_disturbed ? &trial->wasted : &trial->spent) += nm_now() - start;
  return 0;
}
