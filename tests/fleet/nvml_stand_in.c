// libnvidia-ml.so.1 for the stand-in GPUs. GPU n has the serial number SNn and runs at 60 + n degrees.
//   STAND_IN_HOT, STAND_IN_NARROW, STAND_IN_ECC, STAND_IN_XID, STAND_IN_REMAP   what goes wrong with one GPU
//   STAND_IN_C2C, STAND_IN_TURING        it has NVLink to its host; it retires pages, and one waits for that
//   STAND_IN_FORBIDDEN, STAND_IN_MUTE    its queries fail, or one never returns
//   STAND_IN_NO_NVML                     the library does not start; at 2, it hangs instead
#include "tests/fleet/stand_in.h"

#include "backends/cuda/nvml_abi.h"

#include <stdio.h>
#include <unistd.h>

enum { NOT_SUPPORTED = 3, NO_PERMISSION = 4, DRIVER_NOT_LOADED = 9 };

// In reverse, so that nothing agrees with CUDA's order by chance.
static struct nvmlDevice_st { int place; } gpus[] = {{7}, {6}, {5}, {4}, {3}, {2}, {1}, {0}};

static struct nvmlEventSet_st { bool has_xid; } events;

static bool has(nm_nvml_gpu gpu, const char *fault) {
  return setting(fault, -1) == gpu->place;
}

static nm_nvml_status verdict(nm_nvml_gpu gpu) {
  return has(gpu, "STAND_IN_FORBIDDEN") ? NO_PERMISSION : NM_NVML_SUCCESS;
}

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
ANSWER(MaxPcieLinkWidth, 16, unsigned)
ANSWER(MaxPcieLinkGeneration, 5, unsigned)
ANSWER(CurrPcieLinkWidth, has(device, "STAND_IN_C2C") ? 1 : has(device, "STAND_IN_NARROW") ? 8 : 16, unsigned)
ANSWER(CurrPcieLinkGeneration, 5, unsigned)
ANSWER(PcieReplayCounter, count(has(device, "STAND_IN_NARROW")), unsigned)
ANSWER(TotalEccErrors, count(has(device, "STAND_IN_ECC")), unsigned errorType, unsigned counterType, unsigned long long)
// Under its older name alone. A sound GPU is at its power cap.
ANSWER(CurrentClocksThrottleReasons, has(device, "STAND_IN_HOT") ? 0x48 : 0x4, unsigned long long)
ANSWER(C2cModeInfoV, (nm_nvml_c2c_mode){has(device, "STAND_IN_C2C")}, nm_nvml_c2c_mode)

DEFINE(nvmlInit_v2)(void) {
  while (setting("STAND_IN_NO_NVML", 0) == 2)
    pause();
  return getenv("STAND_IN_NO_NVML") ? DRIVER_NOT_LOADED : NM_NVML_SUCCESS;
}

DEFINE(nvmlDeviceGetHandleByUUID)(const char *uuid, nm_nvml_gpu *device) {
  *device = &gpus[7 - place_of(uuid)];
  return NM_NVML_SUCCESS;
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

// The call succeeds even where its fields do not.
DEFINE(nvmlDeviceGetFieldValues)(nm_nvml_gpu device, int valuesCount, nm_nvml_field *values) {
  for (nm_nvml_field *field = values; field < values + valuesCount; field++) {
    field->status = has(device, "STAND_IN_TURING") ? NM_NVML_SUCCESS : NOT_SUPPORTED;
    field->value.count = field->id == NM_NVML_RETIRED_SBE ? 4 : 1;
  }
  return NM_NVML_SUCCESS;
}

DEFINE(nvmlEventSetCreate)(nm_nvml_event_set *set) {
  *set = &events;
  return NM_NVML_SUCCESS;
}

DEFINE(nvmlDeviceRegisterEvents)(nm_nvml_gpu device, unsigned long long eventTypes, nm_nvml_event_set set) {
  set->has_xid = has(device, "STAND_IN_XID");
  return verdict(device);
}

DEFINE(nvmlEventSetWait_v2)(nm_nvml_event_set set, nm_nvml_event *data, unsigned timeoutms) {
  const bool has_xid = set->has_xid;
  set->has_xid = false;
  data->xid = 79;
  return has_xid ? NM_NVML_SUCCESS : NM_NVML_TIMEOUT;
}
