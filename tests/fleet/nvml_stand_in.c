// libnvidia-ml.so.1 for the stand-in GPUs. GPU n has the serial number SNn and runs at 60 + n degrees.
//   STAND_IN_HOT, STAND_IN_NARROW, STAND_IN_ECC, STAND_IN_XID, STAND_IN_REMAP   what goes wrong with one GPU
//   STAND_IN_OLD_ECC, STAND_IN_ECC_OFF, STAND_IN_X8, STAND_IN_PROGRAM_XID       more of that
//   STAND_IN_DIP                         its link is narrow at first; STAND_IN_IDLE: whenever it is idle
//   STAND_IN_UNAVAILABLE, STAND_IN_LOST  it falls off the bus: with an event; or with failing queries alone
//   STAND_IN_NO_HANDLE                   it is lost before it can be looked up
//   STAND_IN_ABSENT                      the queries whose names hold this text are not supported, on any GPU
//   STAND_IN_OLD_DRIVER                  there is no event for an unavailable GPU
//   STAND_IN_PROCESSES                   how many compute on each GPU. Their ids are another namespace's, unless
//   STAND_IN_OTHER_PID                   gives the second one's (0: the caller's parent)
//   STAND_IN_C2C, STAND_IN_TURING        it has NVLink to its host; it retires pages, and one waits for that
//   STAND_IN_NVLINKS                     how many each GPU has; STAND_IN_NVLINK_DOWN, STAND_IN_NVLINK_ERRORS
//   STAND_IN_NVLINK_ASLEEP               its links sleep; STAND_IN_NVLINK_UNLISTED: NVML does not know its first
//   STAND_IN_NO_BRIDGES                  all links of all GPUs are down
//   STAND_IN_FORBIDDEN, STAND_IN_MUTE    its queries fail, or one never returns
//   STAND_IN_NO_NVML                     the library does not start; at 2, it hangs instead
#include "tests/fleet/stand_in.h"

#include "backends/cuda/nvml_abi.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NO_PERMISSION = 4, DRIVER_NOT_LOADED = 9 };

// In reverse, so that nothing agrees with CUDA's order by chance.
static struct nvmlDevice_st { int place; } gpus[] = {{7}, {6}, {5}, {4}, {3}, {2}, {1}, {0}};

static struct nvmlEventSet_st { nm_nvml_event pending; } events;

static bool has(nm_nvml_gpu gpu, const char *fault) {
  return setting(fault, -1) == gpu->place;
}

static nm_nvml_status verdict_on(nm_nvml_gpu gpu, const char *query) {
  const char *absent = getenv("STAND_IN_ABSENT");
  if (absent && strstr(query, absent))
    return NOT_SUPPORTED;
  if (has(gpu, "STAND_IN_LOST"))
    return NM_NVML_GPU_IS_LOST;
  return has(gpu, "STAND_IN_FORBIDDEN") ? NO_PERMISSION : NM_NVML_SUCCESS;
}

#define verdict(gpu) verdict_on(gpu, __func__)

// Starts a definition, which the compiler holds to the type that nestmark calls.
#define DEFINE(name)                                                                                                   \
  nm_##name name;                                                                                                      \
  nm_nvml_status name

#define ANSWER(name, value, ...)                                                                                       \
  DEFINE(nvmlDeviceGet##name)(nm_nvml_gpu device, __VA_ARGS__ * answer) {                                              \
    *answer = (value);                                                                                                 \
    return verdict(device);                                                                                            \
  }

// Counters start far from 0: only their growth is a fault.
static unsigned count(bool grows) {
  static unsigned readings;
  return 1000 + (grows ? ++readings : 0);
}

// The thread that watches finds it idle, and the one that works finds it busy.
static bool is_idle(nm_nvml_gpu gpu) {
  return has(gpu, "STAND_IN_IDLE") && gettid() != getpid();
}

static unsigned width(nm_nvml_gpu gpu) {
  static unsigned readings;
  if (has(gpu, "STAND_IN_C2C") || has(gpu, "STAND_IN_INTEGRATED") || is_idle(gpu))
    return 1;
  if (has(gpu, "STAND_IN_DIP") && readings++ < 2)
    return 4;
  return has(gpu, "STAND_IN_NARROW") || has(gpu, "STAND_IN_X8") ? 8 : 16;
}

static unsigned long long clock_reasons(nm_nvml_gpu gpu) {
  if (has(gpu, "STAND_IN_HOT"))
    return NM_NVML_HW_SLOWDOWN | NM_NVML_HW_THERMAL;
  return is_idle(gpu) ? NM_NVML_IDLE : NM_NVML_POWER_CAP;
}

static unsigned temperature(nm_nvml_gpu gpu) {
  while (has(gpu, "STAND_IN_MUTE"))
    pause();
  return has(gpu, "STAND_IN_HOT") ? 93 : 60 + gpu->place;
}

ANSWER(EnforcedPowerLimit, 700000, unsigned)
ANSWER(PowerUsage, 650000, unsigned)
ANSWER(TotalEnergyConsumption, count(true), unsigned long long)
ANSWER(MaxClockInfo, 2000, unsigned type, unsigned)
ANSWER(ClockInfo, has(device, "STAND_IN_HOT") ? 700 : 1900, unsigned type, unsigned)
ANSWER(Temperature, temperature(device), unsigned sensorType, unsigned)
ANSWER(MaxPcieLinkWidth, has(device, "STAND_IN_X8") ? 8 : 16, unsigned)
ANSWER(MaxPcieLinkGeneration, 5, unsigned)
ANSWER(CurrPcieLinkWidth, width(device), unsigned)
ANSWER(CurrPcieLinkGeneration, 5, unsigned)
ANSWER(PcieReplayCounter, count(has(device, "STAND_IN_NARROW")), unsigned)
// Under its older name alone. A sound GPU is at its power cap.
ANSWER(CurrentClocksThrottleReasons, clock_reasons(device), unsigned long long)
ANSWER(C2cModeInfoV, (nm_nvml_c2c_mode){has(device, "STAND_IN_C2C")}, nm_nvml_c2c_mode)

DEFINE(nvmlDeviceGetEccMode)(nm_nvml_gpu device, unsigned *now, unsigned *after_reboot) {
  *now = *after_reboot = !has(device, "STAND_IN_ECC_OFF");
  return verdict(device);
}

DEFINE(nvmlDeviceGetTotalEccErrors)(nm_nvml_gpu device, unsigned kind, unsigned since, unsigned long long *errors) {
  static unsigned uncorrected;
  if (kind == NM_NVML_CORRECTED)
    *errors = count(has(device, "STAND_IN_ECC"));
  else
    *errors = has(device, "STAND_IN_ECC") ? uncorrected++ : 2 * has(device, "STAND_IN_OLD_ECC");
  return has(device, "STAND_IN_ECC_OFF") ? NOT_SUPPORTED : verdict(device);
}

DEFINE(nvmlDeviceGetComputeRunningProcesses_v3)(nm_nvml_gpu device, unsigned *count, nm_nvml_process *processes) {
  const unsigned room = *count;
  const int other = setting("STAND_IN_OTHER_PID", -1);
  *count = setting("STAND_IN_PROCESSES", 1);
  if (room < *count)
    return NM_NVML_INSUFFICIENT_SIZE;
  for (unsigned p = 0; p < *count; p++)
    processes[p].pid = other < 0 ? 1 : p == 0 ? getpid() : other ? other : getppid();
  return verdict(device);
}

DEFINE(nvmlInit_v2)(void) {
  while (setting("STAND_IN_NO_NVML", 0) == 2)
    pause();
  return getenv("STAND_IN_NO_NVML") ? DRIVER_NOT_LOADED : NM_NVML_SUCCESS;
}

DEFINE(nvmlDeviceGetHandleByUUID)(const char *uuid, nm_nvml_gpu *device) {
  *device = &gpus[7 - place_of(uuid)];
  return has(*device, "STAND_IN_NO_HANDLE") ? NM_NVML_GPU_IS_LOST : NM_NVML_SUCCESS;
}

DEFINE(nvmlDeviceGetSerial)(nm_nvml_gpu device, char *serial, unsigned length) {
  snprintf(serial, length, "SN%d", device->place);
  return verdict(device);
}

DEFINE(nvmlDeviceGetRemappedRows)
(nm_nvml_gpu device, unsigned *corrRows, unsigned *uncRows, unsigned *isPending, unsigned *failureOccurred) {
  *corrRows = *uncRows = *isPending = 0;
  *failureOccurred = has(device, "STAND_IN_REMAP");
  return has(device, "STAND_IN_TURING") ? NOT_SUPPORTED : verdict(device);
}

DEFINE(nvmlDeviceGetNvLinkState)(nm_nvml_gpu device, unsigned link, unsigned *isActive) {
  *isActive = (link > 0 || !has(device, "STAND_IN_NVLINK_DOWN")) && !has(device, "STAND_IN_NVLINK_ASLEEP") &&
              !getenv("STAND_IN_NO_BRIDGES");
  if (link == 0 && has(device, "STAND_IN_NVLINK_UNLISTED"))
    return NOT_SUPPORTED;
  return (int)link < setting("STAND_IN_NVLINKS", 0) ? verdict(device) : INVALID_ARGUMENT;
}

// The call succeeds even where its fields do not.
DEFINE(nvmlDeviceGetFieldValues)(nm_nvml_gpu device, int valuesCount, nm_nvml_field *values) {
  for (nm_nvml_field *field = values; field < values + valuesCount; field++) {
    field->status = has(device, "STAND_IN_TURING") ? NM_NVML_SUCCESS : NOT_SUPPORTED;
    field->value.count = field->id == NM_NVML_RETIRED_SBE ? 4 : 1;
    if (field->id == NM_NVML_NVLINK_STATE) {
      field->status = NM_NVML_SUCCESS;
      field->value.count = has(device, "STAND_IN_NVLINK_ASLEEP") ? NM_NVML_NVLINK_ASLEEP : 0;
    }
    if (field->id != NM_NVML_NVLINK_CRC_ERRORS)
      continue;
    field->status = NM_NVML_SUCCESS;
    field->value.widest = count(has(device, "STAND_IN_NVLINK_ERRORS"));
  }
  return NM_NVML_SUCCESS;
}

DEFINE(nvmlEventSetCreate)(nm_nvml_event_set *set) {
  *set = &events;
  return NM_NVML_SUCCESS;
}

DEFINE(nvmlDeviceRegisterEvents)(nm_nvml_gpu device, unsigned long long eventTypes, nm_nvml_event_set set) {
  if (eventTypes & NM_NVML_UNAVAILABLE_EVENT && getenv("STAND_IN_OLD_DRIVER"))
    return NOT_SUPPORTED;
  if (has(device, "STAND_IN_XID") || has(device, "STAND_IN_PROGRAM_XID"))
    set->pending = (nm_nvml_event){.type = NM_NVML_XID_EVENT, .xid = has(device, "STAND_IN_XID") ? 48 : 31};
  if (has(device, "STAND_IN_UNAVAILABLE"))
    set->pending = (nm_nvml_event){.type = eventTypes & NM_NVML_UNAVAILABLE_EVENT, .xid = 79};
  return verdict(device);
}

DEFINE(nvmlEventSetWait_v2)(nm_nvml_event_set set, nm_nvml_event *event, unsigned milliseconds) {
  const nm_nvml_status status = verdict(gpus);
  *event = set->pending;
  set->pending = (nm_nvml_event){0};
  return status != NM_NVML_SUCCESS ? status : event->type ? NM_NVML_SUCCESS : NM_NVML_TIMEOUT;
}
