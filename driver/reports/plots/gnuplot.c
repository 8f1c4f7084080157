#include "driver/reports/plots/plots.h"

#include "driver/support/process.h"
#include "driver/support/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

enum { NOT_FOUND = 127 };

// The shell only enters the folder, so that the scripts need no path. All names reach it as arguments, never as code.
static const char **command_line(nm_plots *plots) {
  static const char *const start[] = {"/bin/sh", "-c", "cd -- \"$0\" && exec gnuplot --default-settings \"$@\""};
  const int length = sizeof start / sizeof *start;
  const char **words = nm_pool_allocate(&plots->pool, length + plots->count + 2, sizeof *words);
  memcpy(words, start, sizeof start);
  words[length] = nm_pool_format(&plots->pool, "%s%s", *plots->folder == '/' ? "" : "./", plots->folder);
  for (int i = 0; i < plots->count; i++)
    words[length + 1 + i] = nm_pool_format(&plots->pool, "%s.gp", plots->plot[i].name);
  return words;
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
  nm_process gnuplot = {.words = command_line(plots)};
  if (nm_process_start(&gnuplot, error) != 0)
    return nm_fail(error, "gnuplot could not start: %s", error->text);
  nm_process_wait(&gnuplot);
  const char *message = nm_text_printable(&plots->pool, gnuplot.last_line);
  if (WIFEXITED(gnuplot.status) && WEXITSTATUS(gnuplot.status) == NOT_FOUND && strstr(message, "not found"))
    return nm_fail(error, "gnuplot is not on the PATH");
  return gnuplot.status == 0 ? check_files(plots, error) : nm_fail(error, "gnuplot failed: %s", message);
}
