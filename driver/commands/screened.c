#include "driver/commands/screened.h"

#include "driver/fleet/requests.h"
#include "driver/support/text.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct reading {
  nm_pool *pool;
  const nm_command *command;
  nm_criteria *criteria;
  const char *folder;
  nm_arguments stored;
} reading;

typedef int line_taker(reading *from, char *line, nm_error *error);

static int take_request(reading *from, char *line, nm_error *error) {
  return nm_request_add(from->pool, line, &from->criteria->requests, error);
}

// The limits file is a copy in the same folder, so that the whole can be moved.
static int take_option(reading *from, char *line, nm_error *error) {
  const char *name = strsep(&line, "=");
  for (const nm_option *option = from->command->options; option->name; option++) {
    if (strncmp(name, "--", 2) != 0 || !nm_text_equal(name + 2, option->name) || !line != !option->value)
      continue;
    const bool is_relative = line && nm_text_equal(name, "--limits") && *line != '/';
    nm_strings_add(&from->stored.option[option - from->command->options],
                   is_relative ? nm_pool_format(from->pool, "%s/%s", from->folder, line)
                               : nm_pool_format(from->pool, "%s", line ? line : ""));
    return 0;
  }
  return nm_fail(error, "the line must be one option of `nestmark check`, as in --soak=4h");
}

static int read_lines(reading *from, const char *name, line_taker *take, nm_error *error) {
  const char *path = nm_pool_format(from->pool, "%s/%s", from->folder, name);
  FILE *file = fopen(path, "r");
  if (!file)
    return nm_fail(error, "cannot read %s: %s", path, strerror(errno));
  char *line = NULL;
  size_t room = 0;
  int status = 0;
  for (int number = 1; status == 0 && getline(&line, &room, file) >= 0; number++) {
    char *text = line + (strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    text[strcspn(text, "\r\n")] = '\0';
    if (text[strspn(text, " \t")] && take(from, text, error) != 0)
      status = nm_fail(error, "%s:%d: %s", path, number, error->text);
  }
  if (status == 0 && ferror(file))
    status = nm_fail(error, "cannot read %s: %s", path, strerror(errno));
  free(line);
  fclose(file);
  return status;
}

// Each once, however many paths lead to it.
static nm_groups find_folders(nm_pool *pool, const nm_strings *operands) {
  nm_groups folders = {0};
  for (int i = 0; i < operands->count; i++) {
    char *roots[] = {(char *)operands->item[i], NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
      if (entry->fts_info == FTS_D && nm_text_equal(entry->fts_name, "nestmark-screen") &&
          access(nm_pool_format(pool, "%s/requests.txt", entry->fts_path), F_OK) == 0)
        nm_groups_add(&folders, nm_pool_format(pool, "%s", entry->fts_path), "%ju\t%ju",
                      (uintmax_t)entry->fts_statp->st_dev, (uintmax_t)entry->fts_statp->st_ino);
    if (walk)
      fts_close(walk);
  }
  return folders;
}

static int add_options(reading *from, nm_arguments *arguments, nm_error *error) {
  const int status = read_lines(from, "options.txt", take_option, error);
  for (int o = 0; o < NM_MAX_OPTIONS; o++) {
    nm_pool_keep(from->pool, from->stored.option[o].item);
    if (!arguments->option[o].count)
      arguments->option[o] = from->stored.option[o];
  }
  return status;
}

int nm_read_screened(nm_pool *pool, const nm_command *command, nm_arguments *arguments, nm_criteria *criteria,
                     nm_error *error) {
  reading from = {pool, command, .criteria = criteria};
  nm_groups folders = find_folders(pool, &arguments->operands);
  int status = 0;
  for (int f = 0; f < folders.count && status == 0; f++) {
    from.folder = folders.group[f].item[0];
    status = read_lines(&from, "requests.txt", take_request, error);
  }
  if (status == 0 && folders.count == 1)
    status = add_options(&from, arguments, error);
  else if (status == 0 && folders.count)
    fprintf(stderr, "nestmark: %d folders were screened separately, so their stored options are not used\n",
            folders.count);
  nm_groups_free(&folders);
  return status;
}
