#include "driver/fabric/supervisor.h"

#include "driver/fabric/messages.h"
#include "driver/fabric/rank.h"
#include "driver/support/signals.h"
#include "driver/support/text.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// When one rank ends, a launcher may kill the rest outright. So a rank that timed out lets the others write first.
enum { SECONDS_FOR_OTHERS = 2 };

typedef struct supervision {
  const nm_fabric_request *request;
  nm_record_file file;
  nm_worker worker;
  nm_host_health health; // at the start
  nm_exit_code code;
  double longest_absence; // of this process, as when its host freezes
  nm_rank_message last;   // of a worker that has come to its end, one way or another
  const char *stop;       // why the test did not finish, as records spell it; NULL if it did
} supervision;

// Returns 1 if the worker has no more to say.
static int take_message(supervision *run, const nm_rank_message *message, nm_error *error) {
  if (message->kind == NM_RANK_JOINED)
    return nm_record_file_add(&run->file, nm_fabric_launch_line(&message->member), error);
  if (message->kind != NM_RANK_ROW) {
    run->last = *message;
    run->stop = message->kind == NM_RANK_STALLED ? "stalled" : message->kind == NM_RANK_FAILED ? "error" : NULL;
    return 1;
  }
  if (message->row.status == NM_STATUS_WRONG)
    run->code = NM_EXIT_FAILED;
  if (message->row.status == NM_STATUS_ERROR && run->code == NM_EXIT_PASSED)
    run->code = NM_EXIT_INCOMPLETE;
  return nm_record_file_add(
      &run->file, nm_fabric_row_line(message->transport, message->model, message->device_id, &message->row), error);
}

static int follow_worker(supervision *run, nm_error *error) {
  for (;;) {
    nm_rank_message message;
    const double before = nm_now();
    const nm_worker_event event = nm_worker_wait(&run->worker, &message, sizeof message, &run->last.cause);
    if (nm_now() - before > run->longest_absence)
      run->longest_absence = nm_now() - before;
    const int status = event == NM_WORKER_MESSAGE ? take_message(run, &message, error) : 0;
    if (status != 0)
      return status < 0 ? -1 : 0;
    if (event == NM_WORKER_MESSAGE || (event == NM_WORKER_BUSY && !nm_deferred_signal()))
      continue;
    run->stop = event == NM_WORKER_BUSY ? "signal" : event == NM_WORKER_HUNG ? "timeout" : "died";
    if (event == NM_WORKER_BUSY)
      nm_fail(&run->last.cause, "stopped by a signal (%s)", strsignal(nm_deferred_signal()));
    return 0;
  }
}

static bool was_frozen(const supervision *run) {
  siginfo_t child = {0};
  const bool is_stopped = run->worker.process &&
                          waitid(P_PID, run->worker.process, &child, WSTOPPED | WNOHANG | WNOWAIT) == 0 && child.si_pid;
  return is_stopped || run->longest_absence > 1 + run->request->timeout / 2;
}

static json_t *list_lost_links(const nm_host_health *before, const nm_host_health *after) {
  json_t *names = json_array();
  NM_EACH (const nm_port, was, before->port, before->port_count)
    NM_EACH (const nm_port, is, after->port, after->port_count)
      if (was->is_up && nm_text_equal(was->name, is->name) && (!is->is_up || is->link_downs > was->link_downs))
        json_array_append_new(names, nm_json_text(is->name));
  return names;
}

static json_t *describe_stop(supervision *run, const nm_host_health *health) {
  static const char *const activities[NM_ACTIVITY_COUNT] = {"own-work", "polling", "blocked"};
  const nm_rank_message *last = &run->last;
  if (last->kind == NM_RANK_STALLED)
    nm_fail(&run->last.cause, "timed out waiting for other ranks (--timeout)");
  json_t *stop = json_pack("{ss so ss si sb so}", "cause", run->stop, "reason", nm_json_text(last->cause.text),
                           "activity", activities[run->worker.step->first], "round", (int)run->worker.step->end,
                           "frozen", was_frozen(run), "lost_links", list_lost_links(&run->health, health));
  nm_json_set(stop, "signal", run->worker.signal ? json_integer(run->worker.signal) : NULL);
  if (last->kind == NM_RANK_STALLED) {
    nm_json_set(stop, "asked", json_integer(last->asked));
    nm_json_set(stop, "answered", json_integer(last->answered));
  }
  return stop;
}

static int finish_record(supervision *run, double seconds, nm_error *error) {
  nm_host_health health;
  nm_host_read_health("", &health);
  if (run->stop && run->code == NM_EXIT_PASSED)
    run->code = NM_EXIT_INCOMPLETE;
  json_t *more =
      json_pack("{so so*}", "health", nm_json_health(&health), "stop", run->stop ? describe_stop(run, &health) : NULL);
  return nm_record_file_finish(&run->file, seconds, run->code, more, error);
}

// A worker that is done still has to take leave of MPI.
static void let_worker_end(supervision *run) {
  nm_rank_message unused;
  nm_error cause;
  if (!run->stop)
    while (nm_worker_wait(&run->worker, &unused, sizeof unused, &cause) < NM_WORKER_FINISHED && !nm_deferred_signal())
      continue;
  else if (run->worker.process && !nm_deferred_signal())
    sleep(SECONDS_FOR_OTHERS);
}

// A launch that was refused tested nothing, and leaves no record. One rank speaks for all, where they are in step.
static int conclude(supervision *run, double seconds, nm_error *error) {
  const bool speaks = run->last.member.rank == 0;
  if (run->last.kind == NM_RANK_REFUSED) {
    unlink(run->file.path);
    run->code = NM_EXIT_USAGE;
    if (speaks)
      *error = run->last.cause;
    return 0;
  }
  if (finish_record(run, seconds, error) != 0)
    return -1;
  nm_pool pool = {0};
  const char *folder = nm_text_printable(&pool, nm_text_shell_word(&pool, run->request->folder));
  if (run->stop && !nm_deferred_signal())
    nm_fail(error, "%s; `nestmark check %s` says which rank is at fault", run->last.cause.text, folder);
  else if (!run->stop && run->code != NM_EXIT_PASSED)
    nm_fail(error, "%s; see `nestmark check %s`",
            run->code == NM_EXIT_FAILED ? "a message arrived damaged" : "a transport could not be used", folder);
  else if (!run->stop && speaks)
    printf("The network test took %.1f s. For its verdict: nestmark check %s\n", seconds, folder);
  nm_pool_free(&pool);
  return 0;
}

static int supervise(supervision *run, nm_error *error) {
  const double start = nm_now();
  if (nm_worker_start(&run->worker, nm_rank_work, (void *)run->request, run->request->timeout, error) != 0)
    return -1;
  const int status = follow_worker(run, error) == 0 ? conclude(run, nm_now() - start, error) : -1;
  if (status == 0)
    let_worker_end(run);
  nm_worker_stop(&run->worker);
  return status;
}

nm_exit_code nm_fabric_supervise(const nm_fabric_request *request, const nm_strings *command, nm_error *error) {
  static supervision run;
  run.request = request;
  nm_host_read_health("", &run.health);
  nm_defer_signals();
  json_t *first_line = nm_fabric_run_line(command->item, command->count, request->fault, &run.health);
  if ((nm_record_file_open(&run.file, request->folder, first_line, error) != 0 || supervise(&run, error) != 0) &&
      run.code != NM_EXIT_FAILED)
    run.code = NM_EXIT_INCOMPLETE;
  nm_record_file_close(&run.file);
  return run.code;
}
