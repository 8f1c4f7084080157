#include "tiler/read/cpp.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_OUTPUT_BYTES = 16 << 20 };

// Macros can double without end, so its time and memory are limited. `linux` and `unix` are names in standard C.
static const char script[] = "ulimit -t 10 2>&-; ulimit -v 2097152 2>&-; "
                             "exec ${CC:-cc} -E -dD -w -Wfatal-errors -Ulinux -Uunix \"$@\" -x c " NT_CPP_INPUT;

// Stops one byte beyond the limit, and closes the pipe.
static const char *read_pipe(nt_job *job, int descriptor) {
  nt_writer text;
  nt_writer_open(&text);
  char buffer[1 << 14];
  for (ssize_t bytes, total = 0; total <= MAX_OUTPUT_BYTES && (bytes = read(descriptor, buffer, sizeof buffer)) > 0;
       total += bytes)
    fwrite(buffer, 1, bytes, text.stream);
  close(descriptor);
  return nt_writer_close(job, &text);
}

// Returns 0, or the number of an error.
static int start(nt_job *job, const char *const *flags, const int streams[3], pid_t *child) {
  const char *const first[] = {"sh", "-c", script, "sh", "-iquote", dirname(nt_format(job, "%s", job->subject.file))};
  nt_texts words = {0};
  for (size_t i = 0; i < sizeof first / sizeof *first; i++)
    NT_PUSH(job, words, first[i]);
  for (; flags && *flags; flags++)
    NT_PUSH(job, words, *flags);
  NT_PUSH(job, words, NULL);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 3; i++)
    posix_spawn_file_actions_adddup2(&actions, streams[i], i);
  const int failure = posix_spawn(child, "/bin/sh", &actions, NULL, (char *const *)words.at, environ);
  posix_spawn_file_actions_destroy(&actions);
  return failure;
}

// Its first error reads "file:line:column: fatal error: cause", with or without the column.
static void report(nt_job *job, const char *errors) {
  const char *mark = strstr(errors, "error: "), *line = mark;
  while (line && line > errors && line[-1] != '\n')
    line--;
  nt_position position = {.column = 1};
  char *file = nt_allocate(job, strlen(errors));
  // NOLINTNEXTLINE(cert-err34-c): the compiler wrote the numbers
  if (!line || sscanf(line, "%[^:\n]:%d:%d", file, &position.line, &position.column) < 2) {
    const char *cause = line ? line : errors + strspn(errors, "\n");
    nt_fail(job, job->subject, "the preprocessor, `${CC:-cc} -E`, failed: %.*s", (int)strcspn(cause, "\n"), cause);
    return;
  }
  position.file = strcmp(file, NT_CPP_INPUT) == 0 ? job->subject.file : file;
  const char *cause = mark + strlen("error: ");
  const bool lacks_header = strstr(cause, "No such file") || strstr(cause, "file not found");
  nt_fail(job, position, "%.*s%s", (int)strcspn(cause, "\n"), cause, lacks_header ? "; give its folder with -I" : "");
}

const char *nt_run_cpp(nt_job *job, const char *text, size_t length, const char *const *flags) {
  int output[2] = {-1, -1}, errors[2] = {-1, -1}, status = 0;
  pid_t child = 0;
  const int input = memfd_create("source", MFD_CLOEXEC);
  const bool is_ready = input >= 0 && pwrite(input, text, length, 0) == (ssize_t)length &&
                        pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0;
  const int failure = is_ready ? start(job, flags, (int[]){input, output[1], errors[1]}, &child) : errno;
  close(input);
  close(output[1]);
  close(errors[1]);
  const char *result = read_pipe(job, output[0]), *messages = read_pipe(job, errors[0]);
  if (!is_ready || failure || waitpid(child, &status, 0) < 0)
    nt_fail(job, job->subject, "cannot run the preprocessor: %s", strerror(failure ? failure : errno));
  else if (strlen(result) > MAX_OUTPUT_BYTES)
    nt_fail(job, job->subject, "with its macros expanded, the file passes the limit of %d MiB", MAX_OUTPUT_BYTES >> 20);
  else if (status)
    report(job, messages);
  return job->failed ? "" : result;
}
