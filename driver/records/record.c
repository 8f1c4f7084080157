#include "driver/records/record.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const nm_status_names[NM_STATUS_COUNT] = {"skipped", "pass", "inconclusive", "error", "wrong"};
const char *const nm_unit_names[NM_UNIT_COUNT] = {"GB/s", "GFLOP/s", "Mlaunch/s", "Mload/s"};
const double nm_unit_sizes[NM_UNIT_COUNT] = {1e9, 1e9, 1e6, 1e6};
const char *const nm_flag_names[NM_FLAG_COUNT] = {"cached",    "throttled", "serial",   "oversubscribed",
                                                  "unreached", "timed-out", "disturbed"};

const char *nm_record_lookup(const nm_record *record, const char *name_format, ...) {
  char name[128];
  va_list arguments;
  va_start(arguments, name_format);
  vsnprintf(name, sizeof name, name_format, arguments);
  va_end(arguments);
  const char *kept = json_string_value(json_object_get(record->words, name));
  for (int i = 0; kept && i < record->fact_count; i++)
    if (record->facts[i].name == kept)
      return record->facts[i].value;
  return "";
}

bool nm_device_is_cpu(const char *device_id) {
  return strcmp(device_id, "cpu") == 0 || strncmp(device_id, "numa", strlen("numa")) == 0;
}

const char *nm_record_device_path(const nm_record *record, const char *device_id, nm_pool *pool) {
  if (nm_device_is_cpu(device_id))
    return "cpu";
  const char *id;
  for (int i = 0; *(id = nm_record_lookup(record, "gpus.%d.id", i)); i++)
    if (strcmp(id, device_id) == 0)
      return nm_pool_format(pool, "gpus.%d", i);
  return "";
}

void nm_record_free(nm_record *record) {
  free(record->facts);
  free(record->rows);
  nm_pool_free(&record->pool);
  json_decref(record->words);
  *record = (nm_record){0};
}
