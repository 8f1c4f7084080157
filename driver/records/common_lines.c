#include "driver/records/build_info.h"
#include "driver/records/file.h"
#include "driver/records/record.h"
#include "driver/support/memory.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

json_t *nm_json_text(const char *text) {
  nm_pool pool = {0};
  json_t *string = json_string(nm_text_printable(&pool, text));
  nm_pool_free(&pool);
  return string;
}

json_t *nm_json_text_if_any(const char *text) {
  return text && *text ? nm_json_text(text) : NULL;
}

static const char *first_variable(const char *const *names) {
  for (; *names; names++) {
    const char *value = getenv(*names);
    if (value && *value)
      return value;
  }
  return NULL;
}

// Flags that name a path, such as -I/home/me/include, are left out of an anonymous record.
static json_t *flags_json(const char *flags, bool anonymize) {
  char *words = nm_format("%s", flags), *kept = nm_allocate(strlen(flags) + 2, 1), *end = kept, *rest = NULL;
  for (char *word = strtok_r(words, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
    if (!anonymize || !strchr(word, '/'))
      end = stpcpy(end == kept ? end : stpcpy(end, " "), word);
  json_t *text = nm_json_text(kept);
  free(words);
  free(kept);
  return text;
}

static json_t *build_json(bool anonymize) {
  return json_pack("{ss so ss so ss}", "c_compiler", nm_build.c_compiler, "c_flags",
                   flags_json(nm_build.c_flags, anonymize), "cuda_compiler", nm_build.cuda_compiler, "cuda_flags",
                   flags_json(nm_build.cuda_flags, anonymize), "cuda_architectures", nm_build.cuda_architectures);
}

json_t *nm_run_line_start(const char *const *command, int command_length, bool anonymize) {
  static const char *const node_names[] = {"SLURMD_NODENAME", NULL};
  static const char *const job_ids[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", NULL};
  struct utsname system = {0};
  uname(&system);
  const char *node = first_variable(node_names);
  char started[32];
  const time_t now = time(NULL);
  strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
  json_t *words = json_array();
  for (int i = 0; i < command_length; i++)
    json_array_append_new(words, nm_json_text(command[i]));

  // The id is drawn when the file is created.
  json_t *line = json_pack("{ss si ss}", "type", "run", "format", NM_NEWEST_FORMAT, "id", "");
  nm_json_set(line, "host", nm_json_text(anonymize ? "anonymous" : node ? node : system.nodename));
  nm_json_set(line, "started", json_string(started));
  nm_json_set(line, "version", json_string(nm_build.version));
  nm_json_set(line, "commit", json_string(nm_build.commit));
  nm_json_set(line, "build", build_json(anonymize));
  nm_json_set(line, "command", words);
  nm_json_set(line, "os", json_sprintf("%s %s %s", system.sysname, system.release, system.machine));
  nm_json_set(line, "job_id", anonymize ? NULL : nm_json_text_if_any(first_variable(job_ids)));
  return line;
}

static json_t *count_if_known(int64_t count) {
  return count < 0 ? NULL : json_integer(count);
}

json_t *nm_json_health(const nm_host_health *health) {
  json_t *ports = json_array();
  NM_EACH (const nm_port, port, health->port, health->port_count)
    if (*port->state)
      json_array_append_new(ports, json_pack("{so so so* so* so* ss*}", "name", nm_json_text(port->name), "state",
                                             nm_json_text(port->state), "gbit_s",
                                             port->gbit_s > 0 ? json_real(port->gbit_s) : NULL, "link_downs",
                                             count_if_known(port->link_downs), "errors", count_if_known(port->errors),
                                             "full_counter", port->full_counter));
  return json_pack("{si so so* so*}", "port_count", (int)json_array_size(ports), "ports", ports, "ecc_corrected",
                   count_if_known(health->ecc_corrected), "ecc_uncorrected", count_if_known(health->ecc_uncorrected));
}
