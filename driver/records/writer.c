#include "driver/records/writer.h"

#include "driver/records/lines.h"

// An acceptance has the host's ports and error counters from before and from after its work.
static json_t *read_health(const nm_plan *plan) {
  nm_host_health health;
  if (!plan->request->windows)
    return NULL;
  nm_host_read_health("", &health);
  return nm_json_health(&health);
}

int nm_writer_open(nm_writer *writer, const char *folder, const nm_plan *plan, const nm_provenance *provenance,
                   nm_error *error) {
  *writer = (nm_writer){plan, .anonymize = provenance->anonymize};
  json_t *run = nm_run_line(plan, provenance);
  nm_json_set(run, "health", read_health(plan));
  const int status = nm_record_file_open(&writer->file, folder, run, error);
  writer->path = writer->file.path;
  return status;
}

void nm_writer_close(nm_writer *writer) {
  nm_record_file_close(&writer->file);
}

int nm_writer_add_row(nm_writer *writer, const nm_outcome *outcome, nm_error *error) {
  return nm_record_file_add(&writer->file, nm_row_line(writer->plan, outcome, writer->anonymize), error);
}

int nm_writer_finish(nm_writer *writer, double seconds, int exit_code, nm_error *error) {
  json_t *more = json_pack("{so*}", "health", read_health(writer->plan));
  return nm_record_file_finish(&writer->file, seconds, exit_code, more, error);
}
