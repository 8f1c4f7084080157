// A thread reads the sensors, so that they are read while kernels run rather than between them.
#include "backends/cuda/nvml_library.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MICROSECONDS_BETWEEN_READINGS = 50000, MOST_EVENTS_AT_ONCE = 1000 };
enum { UNKNOWN_XID = 999 }; // as NVML numbers it

struct nm_watch {
  nm_nvml_gpu gpu;          // NULL where NVML does not know it
  nm_nvml_event_set events; // NULL where Xid events are unavailable
  nm_telemetry counters;    // as last collected
  pthread_t reader;
  atomic_bool ending, is_lost;
  bool some_gpu_is_lost; // by a call that is not about this one alone
  pthread_mutex_t lock;  // of what follows
  nm_telemetry gathered;
  double read_at;
  double busy_width; // of the PCIe link, at the last reading; NaN if the GPU was idle
};

// A GPU that has fallen off the bus says so to whichever query comes next.
static bool answered(nm_watch *watch, nm_nvml_status status) {
  if (status == NM_NVML_GPU_IS_LOST)
    watch->is_lost = true;
  return status == NM_NVML_SUCCESS;
}

#define ASK(watch, function, ...) answered(watch, NM_NVML_STATUS(function, (watch)->gpu, __VA_ARGS__))

// An idle GPU may narrow its link, and takes a moment to widen it. So a width counts once two busy readings show it.
static double settled_width(nm_watch *watch, double busy_width) {
  const double before = watch->busy_width;
  watch->busy_width = busy_width;
  return isnan(before) || isnan(busy_width) ? NAN : fmax(before, busy_width);
}

static void read_gauges(nm_watch *watch) {
  nm_telemetry reading = nm_telemetry_unavailable();
  double *value = reading.value;
  const double now = nm_now(), seconds = value[NM_WATCHED_S] = now - watch->read_at;
  watch->read_at = now;
  unsigned long long reasons;
  const bool has_reasons = answered(watch, nm_nvml_clock_reasons(watch->gpu, &reasons));
  if (has_reasons) {
    // The hardware's own thermal slowdown sets a bit of each kind.
    value[NM_THERMAL_S] = reasons & NM_THERMAL_REASONS ? seconds : 0;
    value[NM_SLOWDOWN_S] = reasons & NM_SLOWDOWN_REASONS ? seconds - value[NM_THERMAL_S] : 0;
    value[NM_POWER_CAP_S] = reasons & NM_NVML_POWER_CAP ? seconds : 0;
  }
  unsigned level;
  if (ASK(watch, nvmlDeviceGetClockInfo, NM_NVML_CLOCK_SM, &level))
    value[NM_SM_MHZ] = level;
  if (ASK(watch, nvmlDeviceGetClockInfo, NM_NVML_CLOCK_MEM, &level))
    value[NM_MEMORY_MHZ] = level;
  if (ASK(watch, nvmlDeviceGetTemperature, NM_NVML_TEMPERATURE_GPU, &level))
    value[NM_TEMPERATURE_C] = level;
  if (ASK(watch, nvmlDeviceGetPowerUsage, &level))
    value[NM_POWER_W] = level / 1e3;
  if (ASK(watch, nvmlDeviceGetCurrPcieLinkWidth, &level))
    value[NM_PCIE_WIDTH] = level;
  if (ASK(watch, nvmlDeviceGetCurrPcieLinkGeneration, &level))
    value[NM_PCIE_GENERATION] = level;
  value[NM_LEAST_PCIE_WIDTH] =
      settled_width(watch, has_reasons && !(reasons & NM_NVML_IDLE) ? value[NM_PCIE_WIDTH] : NAN);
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

// They run from the loading of the driver. The links' states come with them.
static nm_telemetry read_counters(nm_watch *watch, nm_telemetry *states) {
  nm_telemetry counters = nm_telemetry_unavailable();
  unsigned long long count;
  unsigned replays;
  if (ASK(watch, nvmlDeviceGetTotalEnergyConsumption, &count))
    counters.value[NM_ENERGY_J] = (double)count / 1e3;
  if (ASK(watch, nvmlDeviceGetTotalEccErrors, NM_NVML_CORRECTED, NM_NVML_VOLATILE_ECC, &count))
    counters.value[NM_ECC_CORRECTED] = (double)count;
  if (ASK(watch, nvmlDeviceGetTotalEccErrors, NM_NVML_UNCORRECTED, NM_NVML_VOLATILE_ECC, &count))
    counters.value[NM_ECC_UNCORRECTED] = (double)count;
  if (ASK(watch, nvmlDeviceGetPcieReplayCounter, &replays))
    counters.value[NM_PCIE_REPLAYS] = replays;
  nm_nvml_read_links(watch->gpu, states, &counters);
  return counters;
}

// Before Ampere a GPU retires pages, where later ones remap rows.
static void read_retirement(nm_watch *watch, double *value) {
  nm_nvml_field fields[] = {{.id = NM_NVML_RETIRED_SBE}, {.id = NM_NVML_RETIRED_DBE}, {.id = NM_NVML_RETIRED_PENDING}};
  if (!ASK(watch, nvmlDeviceGetFieldValues, NM_LENGTH(fields), fields))
    return;
  double count[NM_LENGTH(fields)];
  for (int f = 0; f < NM_LENGTH(fields); f++)
    count[f] = fields[f].status == NM_NVML_SUCCESS ? (double)fields[f].value.count : NAN;
  value[NM_REMAPPED_ROWS] = count[0] + count[1];
  value[NM_REMAP_PENDING] = count[2];
}

static void read_remapping(nm_watch *watch, double *value) {
  unsigned corrected, uncorrected, pending, failed;
  if (!ASK(watch, nvmlDeviceGetRemappedRows, &corrected, &uncorrected, &pending, &failed)) {
    read_retirement(watch, value);
    return;
  }
  value[NM_REMAPPED_ROWS] = corrected + uncorrected;
  value[NM_REMAP_PENDING] = pending != 0;
  value[NM_REMAP_FAILED] = failed != 0;
}

// The Xids that NVIDIA puts down to a faulty program, on a GPU that stays sound.
static bool is_programs_fault(unsigned long long xid) {
  return xid == 13 || xid == 31 || xid == 43 || xid == 45 || xid == 68 || xid == 109;
}

static void read_events(nm_watch *watch, double *value) {
  nm_nvml_event event;
  nm_nvml_status status = NM_NVML_SUCCESS;
  double hardware_xid = 0;
  int count = 0;
  for (; count < MOST_EVENTS_AT_ONCE; count++) {
    status = NM_NVML_STATUS(nvmlEventSetWait_v2, watch->events, &event, 0);
    if (status != NM_NVML_SUCCESS)
      break;
    const bool is_unavailable = event.type == NM_NVML_UNAVAILABLE_EVENT;
    const double xid = event.xid ? (double)event.xid : UNKNOWN_XID;
    value[NM_XID] = fmax(value[NM_XID], xid);
    if (is_unavailable || !is_programs_fault(event.xid))
      hardware_xid = fmax(hardware_xid, xid);
    if (is_unavailable)
      watch->is_lost = true;
  }
  watch->some_gpu_is_lost |= status == NM_NVML_GPU_IS_LOST;
  // Only a wait that timed out shows that there was none.
  if (count == 0 && status != NM_NVML_TIMEOUT)
    return;
  value[NM_XID_EVENTS] = count;
  value[NM_HARDWARE_XID] = hardware_xid;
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
  // A driver that lacks one of the events registers neither.
  if (NM_NVML(nvmlDeviceRegisterEvents, gpu, NM_NVML_XID_EVENT | NM_NVML_UNAVAILABLE_EVENT, events) ||
      NM_NVML(nvmlDeviceRegisterEvents, gpu, NM_NVML_XID_EVENT, events))
    return events;
  (void)NM_NVML(nvmlEventSetFree, events);
  return NULL;
}

nm_watch *nm_nvml_watch(const nm_device_info *info) {
  nm_watch *watch = malloc(sizeof *watch);
  if (!watch)
    return NULL;
  *watch = (nm_watch){.lock = PTHREAD_MUTEX_INITIALIZER, .gathered = nm_telemetry_unavailable(), .busy_width = NAN};
  const nm_nvml_status status = nm_nvml_look_up(info, &watch->gpu);
  if (status != NM_NVML_SUCCESS) {
    watch->some_gpu_is_lost = status == NM_NVML_GPU_IS_LOST;
    watch->gpu = NULL;
    return watch;
  }
  watch->events = listen_for_xids(watch->gpu);
  watch->counters = read_counters(watch, &watch->gathered);
  watch->read_at = nm_now();
  if (pthread_create(&watch->reader, NULL, keep_reading, watch) == 0)
    return watch;
  free_watch(watch);
  return NULL;
}

static nm_telemetry read_all(nm_watch *watch) {
  pthread_mutex_lock(&watch->lock);
  read_gauges(watch);
  nm_telemetry found = watch->gathered;
  watch->gathered = nm_telemetry_unavailable();
  pthread_mutex_unlock(&watch->lock);
  nm_telemetry states = nm_telemetry_unavailable();
  const nm_telemetry counters = read_counters(watch, &states);
  nm_telemetry_extend(&found, &states);
  for (int s = 0; s < NM_SENSOR_COUNT; s++) {
    if (counters.value[s] >= watch->counters.value[s]) // false for a counter that is unavailable, or was reset
      found.value[s] = counters.value[s] - watch->counters.value[s];
    if (!isnan(counters.value[s]))
      watch->counters.value[s] = counters.value[s];
  }
  found.value[NM_ECC_UNCORRECTED_TOTAL] = counters.value[NM_ECC_UNCORRECTED];
  read_remapping(watch, found.value);
  if (watch->events)
    read_events(watch, found.value);
  found.value[NM_GPU_LOST] = watch->is_lost;
  return found;
}

nm_telemetry nm_nvml_collect(nm_watch *watch) {
  nm_telemetry found = watch->gpu ? read_all(watch) : nm_telemetry_unavailable();
  if (watch->some_gpu_is_lost)
    found.value[NM_SOME_GPU_LOST] = 1;
  return found;
}

void nm_nvml_unwatch(nm_watch *watch) {
  watch->ending = true;
  if (watch->gpu)
    pthread_join(watch->reader, NULL);
  free_watch(watch);
}
