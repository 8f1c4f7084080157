#include "driver/support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int start(const nm_process *process, int messages, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (process->input)
    posix_spawn_file_actions_adddup2(&actions, process->input, STDIN_FILENO);
  else
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, messages, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
  signal(SIGCHLD, SIG_DFL); // if a launcher left it ignored, the status would be lost
  char *const *environment = process->environment ? (char *const *)process->environment : environ;
  const int cause = posix_spawnp(child, process->words[0], &actions, NULL, (char *const *)process->words, environment);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

// `length` is that of the line which is being read; blanks at its start do not count.
static void keep_last_line(nm_process *process, size_t *length, const char *bytes, ssize_t count) {
  for (const char *byte = bytes; byte < bytes + count; byte++) {
    const bool is_leading_blank = *length == 0 && (*byte == ' ' || *byte == '\t');
    if (*byte == '\n') {
      *length = 0;
    } else if (!is_leading_blank && *length + 1 < sizeof process->last_line) {
      process->last_line[(*length)++] = *byte;
      process->last_line[*length] = '\0';
    }
  }
}

static void read_messages(nm_process *process, int messages, pid_t child) {
  const time_t started = time(NULL);
  size_t length = 0;
  for (;;) {
    const double left = process->timeout > 0 ? process->timeout - difftime(time(NULL), started) : INFINITY;
    if (left < 0) {
      kill(child, SIGKILL);
      return;
    }
    const int ready =
        poll(&(struct pollfd){.fd = messages, .events = POLLIN}, 1, (int)fmin(INT_MAX, 1000 * left + 100));
    if (ready < 0)
      kill(child, SIGTERM);
    if (ready <= 0)
      continue;
    char bytes[4096];
    const ssize_t count = read(messages, bytes, sizeof bytes);
    if (count <= 0)
      return;
    keep_last_line(process, &length, bytes, count);
  }
}

int nm_process_start(nm_process *process, nm_error *error) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return nm_fail(error, "%s", strerror(errno));
  process->messages = ends[0];
  const int cause = start(process, ends[1], &process->id);
  close(ends[1]);
  if (!cause)
    return 0;
  close(ends[0]);
  return nm_fail(error, "%s", strerror(cause));
}

void nm_process_wait(nm_process *process) {
  snprintf(process->last_line, sizeof process->last_line, "it gave no reason");
  read_messages(process, process->messages, process->id);
  close(process->messages);
  process->status = -1;
  while (waitpid(process->id, &process->status, 0) < 0 && errno == EINTR)
    continue;
}
