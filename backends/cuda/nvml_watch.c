// A thread reads the sensors, so that they are read while kernels run rather than between them.
#include "backends/cuda/nvml_library.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MICROSECONDS_BETWEEN_READINGS = 50000, MOST_EVENTS_AT_ONCE = 1000 };

struct nm_watch {
  nm_nvml_gpu gpu;
  nm_nvml_event_set events; // NULL where Xid events are unavailable
  nm_telemetry counters;    // as last collected
  pthread_t reader;
  atomic_bool ending;
  pthread_mutex_t lock; // of what follows
  nm_telemetry gathered;
  double read_at;
};

static void read_gauges(nm_watch *watch) {
  nm_nvml_gpu gpu = watch->gpu;
  nm_telemetry reading = nm_telemetry_unavailable();
  double *value = reading.value;
  const double now = nm_now(), seconds = value[NM_WATCHED_S] = now - watch->read_at;
  watch->read_at = now;
  unsigned long long reasons;
  if (nm_nvml_clock_reasons(gpu, &reasons) == NM_NVML_SUCCESS) {
    // The hardware's own thermal slowdown sets a bit of each kind.
    value[NM_THERMAL_S] = reasons & NM_THERMAL_REASONS ? seconds : 0;
    value[NM_SLOWDOWN_S] = reasons & NM_SLOWDOWN_REASONS ? seconds - value[NM_THERMAL_S] : 0;
    value[NM_POWER_CAP_S] = reasons & NM_NVML_POWER_CAP ? seconds : 0;
  }
  unsigned level;
  if (NM_NVML(nvmlDeviceGetClockInfo, gpu, NM_NVML_CLOCK_SM, &level))
    value[NM_SM_MHZ] = level;
  if (NM_NVML(nvmlDeviceGetClockInfo, gpu, NM_NVML_CLOCK_MEM, &level))
    value[NM_MEMORY_MHZ] = level;
  if (NM_NVML(nvmlDeviceGetTemperature, gpu, NM_NVML_TEMPERATURE_GPU, &level))
    value[NM_TEMPERATURE_C] = level;
  if (NM_NVML(nvmlDeviceGetPowerUsage, gpu, &level))
    value[NM_POWER_W] = level / 1e3;
  if (NM_NVML(nvmlDeviceGetCurrPcieLinkWidth, gpu, &level))
    value[NM_PCIE_WIDTH] = level;
  if (NM_NVML(nvmlDeviceGetCurrPcieLinkGeneration, gpu, &level))
    value[NM_PCIE_GENERATION] = level;
  nm_telemetry_extend(&watch->gathered, &reading);
}

static void *keep_reading(void *context) {
  nm_watch *watch = context;
  for (; !watch->ending; usleep(MICROSECONDS_BETWEEN_READINGS)) {
    pthread_mutex_lock(&watch->lock);
    read_gauges(watch);
    pthread_mutex_unlock(&watch->lock);
  }
  return NULL;
}

// They run from the loading of the driver, so only their differences mean anything.
static nm_telemetry read_counters(nm_nvml_gpu gpu) {
  nm_telemetry counters = nm_telemetry_unavailable();
  unsigned long long count;
  unsigned replays;
  if (NM_NVML(nvmlDeviceGetTotalEnergyConsumption, gpu, &count))
    counters.value[NM_ENERGY_J] = (double)count / 1e3;
  if (NM_NVML(nvmlDeviceGetTotalEccErrors, gpu, NM_NVML_CORRECTED, NM_NVML_VOLATILE_ECC, &count))
    counters.value[NM_ECC_CORRECTED] = (double)count;
  if (NM_NVML(nvmlDeviceGetTotalEccErrors, gpu, NM_NVML_UNCORRECTED, NM_NVML_VOLATILE_ECC, &count))
    counters.value[NM_ECC_UNCORRECTED] = (double)count;
  if (NM_NVML(nvmlDeviceGetPcieReplayCounter, gpu, &replays))
    counters.value[NM_PCIE_REPLAYS] = replays;
  return counters;
}

// Before Ampere a GPU retires pages, where later ones remap rows.
static void read_retirement(nm_nvml_gpu gpu, double *value) {
  nm_nvml_field fields[] = {{.id = NM_NVML_RETIRED_SBE}, {.id = NM_NVML_RETIRED_DBE}, {.id = NM_NVML_RETIRED_PENDING}};
  if (!NM_NVML(nvmlDeviceGetFieldValues, gpu, NM_LENGTH(fields), fields))
    return;
  double count[NM_LENGTH(fields)];
  for (int f = 0; f < NM_LENGTH(fields); f++)
    count[f] = fields[f].status == NM_NVML_SUCCESS ? (double)fields[f].value.count : NAN;
  value[NM_REMAPPED_ROWS] = count[0] + count[1];
  value[NM_REMAP_PENDING] = count[2];
}

static void read_remapping(nm_nvml_gpu gpu, double *value) {
  unsigned corrected, uncorrected, pending, failed;
  if (!NM_NVML(nvmlDeviceGetRemappedRows, gpu, &corrected, &uncorrected, &pending, &failed)) {
    read_retirement(gpu, value);
    return;
  }
  value[NM_REMAPPED_ROWS] = corrected + uncorrected;
  value[NM_REMAP_PENDING] = pending != 0;
  value[NM_REMAP_FAILED] = failed != 0;
}

static void read_events(nm_nvml_event_set events, double *value) {
  nm_nvml_event event;
  int count = 0;
  for (; count < MOST_EVENTS_AT_ONCE && NM_NVML(nvmlEventSetWait_v2, events, &event, 0); count++)
    value[NM_XID] = fmax(value[NM_XID], (double)event.xid);
  value[NM_XID_EVENTS] = count;
}

static void free_watch(nm_watch *watch) {
  if (watch->events)
    (void)NM_NVML(nvmlEventSetFree, watch->events);
  free(watch);
}

static nm_nvml_event_set listen_for_xids(nm_nvml_gpu gpu) {
  nm_nvml_event_set events;
  if (!NM_NVML(nvmlEventSetCreate, &events))
    return NULL;
  if (NM_NVML(nvmlDeviceRegisterEvents, gpu, NM_NVML_XID_EVENT, events))
    return events;
  (void)NM_NVML(nvmlEventSetFree, events);
  return NULL;
}

nm_watch *nm_nvml_watch(const nm_device *device) {
  nm_nvml_gpu gpu;
  nm_watch *watch = nm_nvml_look_up(&device->info, &gpu) ? malloc(sizeof *watch) : NULL;
  if (!watch)
    return NULL;
  *watch = (nm_watch){gpu, listen_for_xids(gpu), read_counters(gpu), .lock = PTHREAD_MUTEX_INITIALIZER,
                      .gathered = nm_telemetry_unavailable()};
  watch->read_at = nm_now();
  if (pthread_create(&watch->reader, NULL, keep_reading, watch) == 0)
    return watch;
  free_watch(watch);
  return NULL;
}

nm_telemetry nm_nvml_collect(nm_watch *watch) {
  pthread_mutex_lock(&watch->lock);
  read_gauges(watch);
  nm_telemetry found = watch->gathered;
  watch->gathered = nm_telemetry_unavailable();
  pthread_mutex_unlock(&watch->lock);
  const nm_telemetry counters = read_counters(watch->gpu);
  for (int s = 0; s < NM_SENSOR_COUNT; s++) {
    if (counters.value[s] >= watch->counters.value[s]) // false for a counter that is unavailable, or was reset
      found.value[s] = counters.value[s] - watch->counters.value[s];
    if (!isnan(counters.value[s]))
      watch->counters.value[s] = counters.value[s];
  }
  read_remapping(watch->gpu, found.value);
  if (watch->events)
    read_events(watch->events, found.value);
  return found;
}

void nm_nvml_unwatch(nm_watch *watch) {
  watch->ending = true;
  pthread_join(watch->reader, NULL);
  free_watch(watch);
}
