#include "driver/reports/plots/plots.h"

#include "driver/support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_FOUND = 127 };

// The shell only enters the folder, so that the scripts need no path. All names reach it as arguments, never as code.
static const char **command_line(nm_plots *plots) {
  static const char *const start[] = {"sh", "-c", "cd -- \"$0\" && exec gnuplot --default-settings \"$@\""};
  const int length = sizeof start / sizeof *start;
  const char **words = nm_pool_allocate(&plots->pool, length + plots->count + 2, sizeof *words);
  memcpy(words, start, sizeof start);
  words[length] = nm_pool_format(&plots->pool, "%s%s", *plots->folder == '/' ? "" : "./", plots->folder);
  for (int i = 0; i < plots->count; i++)
    words[length + 1 + i] = nm_pool_format(&plots->pool, "%s.gp", plots->plot[i].name);
  return words;
}

static int start(nm_plots *plots, int messages, pid_t *child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, messages, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
  const int cause = posix_spawn(child, "/bin/sh", &actions, NULL, (char *const *)command_line(plots), environ);
  posix_spawn_file_actions_destroy(&actions);
  return cause;
}

// gnuplot ends with the cause. Closes the descriptor.
static const char *last_line(nm_pool *pool, int descriptor) {
  FILE *messages = fdopen(descriptor, "r");
  const char *last = "it gave no reason";
  for (char line[512]; messages && fgets(line, sizeof line, messages);) {
    line[strcspn(line, "\n")] = '\0';
    if (line[strspn(line, " \t")])
      last = nm_text_printable(pool, line + strspn(line, " \t"));
  }
  if (messages)
    fclose(messages);
  return last;
}

static bool ends_with_mark(const char *path, const char *mark) {
  char tail[16];
  FILE *file = fopen(path, "rb");
  const bool ends = file && fseek(file, -(long)sizeof tail, SEEK_END) == 0 && fread(tail, sizeof tail, 1, file) == 1 &&
                    memmem(tail, sizeof tail, mark, strlen(mark));
  if (file)
    fclose(file);
  return ends;
}

// gnuplot takes no notice of a write that fails.
static int check_files(nm_plots *plots, nm_error *error) {
  const char *mark = nm_text_equal(plots->format, "svg")   ? "</svg>"
                     : nm_text_equal(plots->format, "png") ? "IEND"
                                                           : "%%EOF";
  NM_EACH (const nm_plot, plot, plots->plot, plots->count) {
    const char *path = nm_plot_path(plots, plot, plots->format);
    if (!ends_with_mark(path, mark))
      return nm_fail(error, "gnuplot did not finish %s; the disk may be full", path);
  }
  return 0;
}

int nm_plots_draw(nm_plots *plots, nm_error *error) {
  if (plots->count == 0)
    return 0;
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return nm_fail(error, "gnuplot could not start: %s", strerror(errno));
  pid_t child;
  const int cause = start(plots, ends[1], &child);
  close(ends[1]);
  const char *message = last_line(&plots->pool, ends[0]);
  if (cause)
    return nm_fail(error, "gnuplot could not start: %s", strerror(cause));
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR)
    ;
  if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND && strstr(message, "not found"))
    return nm_fail(error, "gnuplot is not on the PATH");
  return status == 0 ? check_files(plots, error) : nm_fail(error, "gnuplot failed: %s", message);
}
