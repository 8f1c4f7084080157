#include "driver/measuring/worker.h"

#include "backends/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_MILLISECONDS = 250, SECONDS_TO_DIE = 10 };

static _Noreturn void become_worker(nm_worker *worker, nm_worker_job *work, void *context, pid_t supervisor) {
  // The supervisor decides what a signal to the whole group means; and no worker outlives it.
  signal(SIGINT, SIG_IGN);
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor)
    _exit(EXIT_FAILURE);
  work(worker, context);
  worker->step->finished = true;
  exit(EXIT_SUCCESS); // not _exit: profilers write their results from exit handlers
}

int nm_worker_start(nm_worker *worker, nm_worker_job *work, void *context, double timeout, nm_error *error) {
  void *shared = mmap(NULL, sizeof *worker->step, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED)
    return nm_fail(error, "cannot start a worker: %s", strerror(errno));
  int ends[2] = {-1, -1};
  const pid_t supervisor = getpid();
  signal(SIGCHLD, SIG_DFL); // if a launcher left it ignored, the worker's status would be lost
  fflush(NULL);             // or the worker would write what is buffered a second time
  const pid_t process = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
  const int cause = errno;
  *worker = (nm_worker){process, ends[process == 0], shared, timeout, .step_seen_at = nm_now(), .sharers = 1};
  close(ends[process != 0]);
  if (process == 0)
    become_worker(worker, work, context, supervisor);
  if (process > 0)
    return 0;
  worker->process = 0;
  nm_worker_stop(worker);
  return nm_fail(error, "cannot start a worker: %s", strerror(cause));
}

// False if it has not ended in time.
static bool reap(nm_worker *worker, int *status) {
  for (const double start = nm_now(); nm_now() - start < SECONDS_TO_DIE; usleep(1000))
    if (waitpid(worker->process, status, WNOHANG) != 0) {
      worker->process = 0;
      return true;
    }
  return false;
}

static nm_worker_event explain_end(nm_worker *worker, nm_error *cause) {
  int status = 0;
  if (!reap(worker, &status)) {
    nm_fail(cause, "the worker hung while ending");
    return NM_WORKER_HUNG;
  }
  worker->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  if (worker->signal)
    nm_fail(cause, "the worker was ended by a signal (%s)%s", strsignal(WTERMSIG(status)),
            WTERMSIG(status) == SIGKILL ? ", as happens when memory runs out" : "");
  else
    nm_fail(cause, "the worker exited with status %d", WEXITSTATUS(status));
  return status == 0 && worker->step->finished ? NM_WORKER_FINISHED : NM_WORKER_CRASHED;
}

nm_worker_event nm_worker_wait(nm_worker *worker, void *message, size_t bytes, nm_error *cause) {
  struct pollfd readable = {.fd = worker->pipe, .events = POLLIN};
  if (poll(&readable, 1, WAIT_MILLISECONDS / worker->sharers) > 0) {
    worker->step_seen_at = nm_now();
    return read(worker->pipe, message, bytes) == (ssize_t)bytes ? NM_WORKER_MESSAGE : explain_end(worker, cause);
  }
  if (worker->step->serial != worker->serial_seen) {
    worker->serial_seen = worker->step->serial;
    worker->step_seen_at = nm_now();
  }
  if (nm_now() - worker->step_seen_at <= worker->timeout)
    return NM_WORKER_BUSY;
  nm_fail(cause, "timed out: one step took more than %g s (--timeout)", worker->timeout);
  return NM_WORKER_HUNG;
}

void nm_worker_kill(const nm_worker *worker) {
  if (worker->process)
    kill(worker->process, SIGKILL);
}

void nm_worker_stop(nm_worker *worker) {
  int status;
  nm_worker_kill(worker);
  if (worker->process)
    reap(worker, &status);
  close(worker->pipe);
  munmap(worker->step, sizeof *worker->step);
}

void nm_worker_send(const nm_worker *worker, const void *message, size_t bytes) {
  if (write(worker->pipe, message, bytes) != (ssize_t)bytes)
    _exit(EXIT_FAILURE);
}

void nm_worker_begin_step(const nm_worker *worker, int first, int end) {
  worker->step->first = first;
  worker->step->end = end;
  worker->step->serial++;
}
