// The state and the error counters of a GPU's NVLinks.
#include "backends/cuda/nvml_library.h"

#include <math.h>

// Twice what any GPU has so far. NVML refuses the numbers of links that are not there.
enum { MOST_LINKS = 36 };

// Each generation answers for some of these.
static const struct {
  unsigned field;
  nm_sensor sensor;
} counters[] = {
    {NM_NVML_NVLINK_REPLAYS, NM_NVLINK_ERRORS},         {NM_NVML_NVLINK_CRC_ERRORS, NM_NVLINK_ERRORS},
    {NM_NVML_NVLINK_RECOVERIES, NM_NVLINK_RECOVERIES},  {NM_NVML_NVLINK5_RECEIVE_ERRORS, NM_NVLINK_ERRORS},
    {NM_NVML_NVLINK5_RECOVERIES, NM_NVLINK_RECOVERIES},
};

static void add_errors(nm_nvml_gpu gpu, unsigned link, double *value) {
  nm_nvml_field fields[NM_LENGTH(counters)];
  for (int c = 0; c < NM_LENGTH(counters); c++)
    fields[c] = (nm_nvml_field){.id = counters[c].field, .scope = link};
  if (!NM_NVML(nvmlDeviceGetFieldValues, gpu, NM_LENGTH(fields), fields))
    return;
  for (int c = 0; c < NM_LENGTH(counters); c++) {
    const nm_nvml_field *field = &fields[c];
    double *sum = &value[counters[c].sensor];
    if (field->status == NM_NVML_SUCCESS)
      *sum = fmax(0, *sum) + (double)(field->type == NM_NVML_UNSIGNED_INT ? field->value.count : field->value.widest);
  }
}

// An idle link may sleep to save power. Only this field tells that from one which is down.
static bool is_asleep(nm_nvml_gpu gpu, unsigned link) {
  nm_nvml_field field = {.id = NM_NVML_NVLINK_STATE, .scope = link};
  return NM_NVML(nvmlDeviceGetFieldValues, gpu, 1, &field) && field.status == NM_NVML_SUCCESS &&
         field.value.count == NM_NVML_NVLINK_ASLEEP;
}

void nm_nvml_read_links(nm_nvml_gpu gpu, nm_telemetry *states, nm_telemetry *errors) {
  double *value = states->value;
  for (unsigned link = 0; link < MOST_LINKS; link++) {
    unsigned state;
    if (!NM_NVML(nvmlDeviceGetNvLinkState, gpu, link, &state))
      continue;
    const bool is_up = state == NM_NVML_FEATURE_ENABLED || is_asleep(gpu, link);
    value[NM_NVLINKS] = fmax(0, value[NM_NVLINKS]) + 1;
    value[NM_NVLINKS_DOWN] = fmax(0, value[NM_NVLINKS_DOWN]) + !is_up;
    if (is_up)
      add_errors(gpu, link, errors->value);
  }
}
