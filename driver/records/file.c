#include "driver/records/file.h"

#include "driver/support/files.h"
#include "driver/support/memory.h"
#include "driver/support/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static int fail_to_write(const nm_record_file *file, nm_error *error) {
  return nm_fail(error, "cannot write the record %s: %s", file->path, strerror(errno));
}

// It is not buffered, so that a killed job keeps it.
int nm_record_file_add(nm_record_file *file, json_t *line, nm_error *error) {
  char *text = json_dumps(line, JSON_COMPACT | JSON_REAL_PRECISION(6));
  const int status = text && dprintf(file->descriptor, "%s\n", text) >= 0 ? 0 : fail_to_write(file, error);
  file->rows += text && nm_text_equal(json_string_value(json_object_get(line, "type")), "row");
  free(text);
  json_decref(line);
  return status;
}

// host-20270102T080000Z-id.jsonl, in characters that need no quoting.
static char *record_path(const char *folder, const json_t *run) {
  const char *id = json_string_value(json_object_get(run, "id"));
  char *host = nm_format("%.64s", json_string_value(json_object_get(run, "host")));
  for (char *c = host; *c; c++)
    if (!isalnum((unsigned char)*c) && (c == host || !strchr("-.", *c)))
      *c = '_';
  const char *time = json_string_value(json_object_get(run, "started"));
  char *path = nm_format("%s%s%s-%.4s%.2s%.5s%.2s%.3s-%s.jsonl", folder, folder[strlen(folder) - 1] == '/' ? "" : "/",
                         host, time, time + 5, time + 8, time + 14, time + 17, id);
  free(host);
  return path;
}

static int create(nm_record_file *file, const char *folder, json_t *run_line, nm_error *error) {
  uint64_t random;
  if (nm_folder_create(folder, error) != 0)
    return -1;
  if (getrandom(&random, sizeof random, 0) != sizeof random)
    return nm_fail(error, "cannot draw a name for the record: %s", strerror(errno));
  nm_json_set(run_line, "id", json_sprintf("%016" PRIx64, random));
  file->path = record_path(folder, run_line);
  file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  return file->descriptor >= 0 ? 0 : fail_to_write(file, error);
}

int nm_record_file_open(nm_record_file *file, const char *folder, json_t *run_line, nm_error *error) {
  *file = (nm_record_file){.descriptor = -1};
  if (create(file, folder, run_line, error) == 0)
    return nm_record_file_add(file, run_line, error);
  json_decref(run_line);
  return -1;
}

int nm_record_file_finish(nm_record_file *file, double seconds, int exit_code, json_t *more, nm_error *error) {
  json_t *end =
      json_pack("{ss si sf si}", "type", "end", "rows", file->rows, "seconds", seconds, "exit_code", exit_code);
  if (more)
    json_object_update_new(end, more);
  if (nm_record_file_add(file, end, error) != 0)
    return -1;
  return fsync(file->descriptor) == 0 ? 0 : fail_to_write(file, error);
}

void nm_record_file_close(nm_record_file *file) {
  if (file->descriptor >= 0)
    close(file->descriptor);
  free(file->path);
}
