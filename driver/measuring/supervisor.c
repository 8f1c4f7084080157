#include "driver/measuring/supervisor.h"

#include "driver/measuring/load.h"
#include "driver/measuring/progress.h"
#include "driver/support/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A dead GPU would otherwise cost one time-out for each of its rows.
enum { HANGS_TO_GIVE_UP = 2 };

typedef struct supervision {
  nm_assignment assignment;
  nm_writer *writer;
  nm_progress progress;
  int by_status[NM_STATUS_COUNT], unreached;
  bool variant_passed;
  int hangs[NM_MAX_DEVICES];
} supervision;

static int record(supervision *run, const nm_outcome *outcome, nm_error *error) {
  run->assignment.recorded[outcome->row] = true;
  run->by_status[outcome->status]++;
  run->unreached += outcome->unreached;
  run->variant_passed |= outcome->status == NM_STATUS_PASS && run->assignment.plan->rows[outcome->row].variant;
  nm_progress_count(&run->progress, outcome->row);
  return nm_writer_add_row(run->writer, outcome, error);
}

// Gives one outcome to the rows of [first, end) that have none yet, on one device if that is given.
static int record_rest(supervision *run, int first, int end, const nm_device_info *device, nm_outcome outcome,
                       nm_error *error) {
  for (outcome.row = first; outcome.row < end; outcome.row++)
    if (!run->assignment.recorded[outcome.row] &&
        (!device || run->assignment.plan->rows[outcome.row].device == device) && record(run, &outcome, error) != 0)
      return -1;
  return 0;
}

static bool must_stop(const supervision *run) {
  return nm_deferred_signal() || nm_now() > run->assignment.deadline;
}

static int blame(supervision *run, int first, int end, bool hung, const nm_error *cause, nm_error *error) {
  const nm_plan *plan = run->assignment.plan;
  nm_outcome failure = {.status = NM_STATUS_ERROR, .reason = *cause, .timed_out = hung};
  if (record_rest(run, first, end, NULL, failure, error) != 0)
    return -1;
  const nm_device_info *device = plan->rows[first].device;
  if (!hung || device->backend != NM_CUDA || ++run->hangs[device->index] < HANGS_TO_GIVE_UP)
    return 0;
  nm_fail(&failure.reason, "not tried: this GPU has timed out %d times", HANGS_TO_GIVE_UP);
  return record_rest(run, 0, plan->row_count, device, failure, error);
}

// A shift, and the worker that is on it.
typedef struct post {
  const nm_shift *shift;
  nm_worker worker;
  bool is_running;
  int pending_at_start;
} post;

static int count_pending(const supervision *run, const nm_shift *shift) {
  int count = 0;
  for (int row = shift->first_row; row < shift->end_row; row++)
    count += !run->assignment.recorded[row];
  return count;
}

static int start_worker(supervision *run, post *at, nm_error *error) {
  const nm_plan *plan = run->assignment.plan;
  const nm_shift *shift = run->assignment.shift = at->shift;
  nm_error cause;
  at->pending_at_start = count_pending(run, shift);
  at->is_running = nm_worker_start(&at->worker, plan->rows[shift->first_row].window ? nm_load : nm_measure,
                                   &run->assignment, plan->request->timeout, &cause) == 0;
  return at->is_running ? 0 : blame(run, shift->first_row, shift->end_row, false, &cause, error);
}

// Records what the worker has sent, and what became of it if it has ended or must be ended.
static int attend(supervision *run, post *at, nm_error *error) {
  nm_worker *worker = &at->worker;
  const bool killed = must_stop(run);
  if (killed)
    nm_worker_kill(worker);
  nm_outcome outcome;
  nm_error cause;
  nm_worker_event event;
  while ((event = nm_worker_wait(worker, &outcome, sizeof outcome, &cause)) == NM_WORKER_MESSAGE) {
    if (record(run, &outcome, error) != 0)
      return -1;
    nm_progress_show(&run->progress, worker->step->first);
    if (!killed && must_stop(run))
      return 0;
  }
  nm_progress_show(&run->progress, worker->step->first);
  if (event == NM_WORKER_BUSY && !killed)
    return 0;
  const int first = worker->step->first, end = worker->step->end;
  nm_worker_stop(worker);
  at->is_running = false;
  if (must_stop(run))
    return 0;
  if (event != NM_WORKER_FINISHED && blame(run, first, end, event == NM_WORKER_HUNG, &cause, error) != 0)
    return -1;
  // Another worker would get no further than one that has settled nothing.
  if (count_pending(run, at->shift) == at->pending_at_start)
    return blame(run, at->shift->first_row, at->shift->end_row, event == NM_WORKER_HUNG, &cause, error);
  return 0;
}

static int run_stage(supervision *run, const nm_shift *shifts, int count, nm_error *error) {
  post *posts = nm_allocate(count, sizeof *posts);
  int status = 0;
  for (int running = 1; running && status == 0;) {
    running = 0;
    for (int p = 0; p < count && status == 0; p++) {
      posts[p].shift = &shifts[p];
      if (!posts[p].is_running && count_pending(run, &shifts[p]) && !must_stop(run))
        status = start_worker(run, &posts[p], error);
      running += posts[p].is_running;
    }
    for (int p = 0; p < count && status == 0; p++) {
      posts[p].worker.sharers = running;
      status = posts[p].is_running ? attend(run, &posts[p], error) : 0;
    }
  }
  for (int p = 0; p < count; p++)
    if (posts[p].is_running)
      nm_worker_stop(&posts[p].worker);
  free(posts);
  return status;
}

static int record_unreached(supervision *run, nm_error *error) {
  nm_outcome outcome = {.status = NM_STATUS_SKIPPED, .unreached = true};
  if (nm_deferred_signal())
    nm_fail(&outcome.reason, "the run was stopped by a signal (%s)", strsignal(nm_deferred_signal()));
  else
    nm_fail(&outcome.reason, "the budget of %g s was spent", run->assignment.plan->request->budget);
  return record_rest(run, 0, run->assignment.plan->row_count, NULL, outcome, error);
}

static nm_exit_code judge(const supervision *run) {
  if (run->by_status[NM_STATUS_WRONG])
    return NM_EXIT_FAILED;
  const bool incomplete = run->by_status[NM_STATUS_ERROR] || run->by_status[NM_STATUS_INCONCLUSIVE] || run->unreached ||
                          !run->variant_passed || run->assignment.plan->hardware->gpu_failed;
  return incomplete ? NM_EXIT_INCOMPLETE : NM_EXIT_PASSED;
}

int nm_supervise(const nm_plan *plan, nm_writer *writer, nm_exit_code *verdict, nm_error *error) {
  const double start = nm_now(), deadline = plan->request->budget > 0 ? start + plan->request->budget : INFINITY;
  supervision run = {.assignment = {plan, NULL, nm_allocate(plan->row_count, sizeof(bool)), deadline},
                     .writer = writer};
  // With no backend but the reference, that is all that can pass.
  run.variant_passed =
      !plan->request->windows && plan->row_count == plan->case_count && plan->request->fault == NM_NO_FAULT;
  nm_defer_signals();
  nm_progress_start(&run.progress, plan, deadline);
  int status = 0;
  for (int first = 0, end = 0; first < plan->shift_count && status == 0; first = end) {
    while (end < plan->shift_count && plan->shifts[end].stage == plan->shifts[first].stage)
      end++;
    status = run_stage(&run, &plan->shifts[first], end - first, error);
  }
  if (status == 0)
    status = record_unreached(&run, error);
  nm_progress_finish(&run.progress);
  *verdict = judge(&run);
  if (status == 0)
    status = nm_writer_finish(writer, nm_now() - start, *verdict, error);
  if (nm_resume_signals() && status == 0 && run.unreached)
    nm_fail(error, "stopped by a signal (%s); the record keeps the %d of %d rows that were finished",
            strsignal(nm_deferred_signal()), plan->row_count - run.unreached, plan->row_count);
  free(run.assignment.recorded);
  return status;
}
