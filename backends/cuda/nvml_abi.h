// The part of NVML's binary interface that nestmark calls. Many CUDA Toolkits come without nvml.h, and NVML keeps each
// versioned name stable, so these stand in for it. tests/fleet/nvml_abi.c holds them against the real header.
#pragma once

typedef struct nvmlDevice_st *nm_nvml_gpu;
typedef struct nvmlEventSet_st *nm_nvml_event_set;

// Like all of NVML's enumerations, it is passed as an unsigned int.
typedef unsigned nm_nvml_status;
enum { NM_NVML_SUCCESS = 0, NM_NVML_INSUFFICIENT_SIZE = 7, NM_NVML_TIMEOUT = 10, NM_NVML_FUNCTION_NOT_FOUND = 13 };
enum { NM_NVML_GPU_IS_LOST = 15 };

enum { NM_NVML_CLOCK_SM = 1, NM_NVML_CLOCK_MEM = 2 };
enum { NM_NVML_TEMPERATURE_GPU = 0 };
enum { NM_NVML_FEATURE_ENABLED = 1 };
enum { NM_NVML_CORRECTED = 0, NM_NVML_UNCORRECTED = 1 };
enum { NM_NVML_VOLATILE_ECC = 0 }; // counted since the driver was loaded
enum { NM_NVML_RETIRED_SBE = 29, NM_NVML_RETIRED_DBE = 30, NM_NVML_RETIRED_PENDING = 31 };
enum { NM_NVML_NVLINK_REPLAYS = 161, NM_NVML_NVLINK_RECOVERIES = 162, NM_NVML_NVLINK_CRC_ERRORS = 163 };
enum { NM_NVML_NVLINK5_RECEIVE_ERRORS = 208, NM_NVML_NVLINK5_RECOVERIES = 215 };
enum { NM_NVML_NVLINK_STATE = 165, NM_NVML_NVLINK_ASLEEP = 2 }; // a field, and one of its values
enum { NM_NVML_UNSIGNED_INT = 1 };                              // a field's type
enum { NM_NVML_XID_EVENT = 0x8, NM_NVML_UNAVAILABLE_EVENT = 0x4000 };

// Why the clocks are below their highest.
enum {
  NM_NVML_IDLE = 0x1,
  NM_NVML_POWER_CAP = 0x4,
  NM_NVML_HW_SLOWDOWN = 0x8,
  NM_NVML_SW_THERMAL = 0x20,
  NM_NVML_HW_THERMAL = 0x40,
  NM_NVML_POWER_BRAKE = 0x80,
};

typedef struct nm_nvml_event {
  nm_nvml_gpu gpu;
  unsigned long long type, xid;
  unsigned mig_instance[2];
} nm_nvml_event;

typedef struct nm_nvml_field {
  unsigned id, scope;
  long long time, latency;
  unsigned type;
  nm_nvml_status status;
  union {
    unsigned count;
    unsigned long long widest;
  } value;
} nm_nvml_field;

typedef struct nm_nvml_process {
  unsigned pid;
  unsigned long long memory_bytes;
  unsigned mig_instance[2];
} nm_nvml_process;

typedef struct nm_nvml_c2c_mode {
  unsigned is_enabled;
} nm_nvml_c2c_mode;

// The type of each function, under its name with nm_ before it.
typedef nm_nvml_status nm_nvmlInit_v2(void);
typedef nm_nvml_status nm_nvmlSystemGetDriverVersion(char *text, unsigned room);
typedef nm_nvml_status nm_nvmlDeviceGetHandleByUUID(const char *uuid, nm_nvml_gpu *);
typedef nm_nvml_status nm_nvmlDeviceGetSerial(nm_nvml_gpu, char *text, unsigned room);
typedef nm_nvml_status nm_nvmlDeviceGetVbiosVersion(nm_nvml_gpu, char *text, unsigned room);
typedef nm_nvml_status nm_nvmlDeviceGetC2cModeInfoV(nm_nvml_gpu, nm_nvml_c2c_mode *);
typedef nm_nvml_status nm_nvmlDeviceGetEnforcedPowerLimit(nm_nvml_gpu, unsigned *milliwatts);
typedef nm_nvml_status nm_nvmlDeviceGetPowerUsage(nm_nvml_gpu, unsigned *milliwatts);
typedef nm_nvml_status nm_nvmlDeviceGetTotalEnergyConsumption(nm_nvml_gpu, unsigned long long *millijoules);
typedef nm_nvml_status nm_nvmlDeviceGetTemperature(nm_nvml_gpu, unsigned sensor, unsigned *celsius);
typedef nm_nvml_status nm_nvmlDeviceGetClockInfo(nm_nvml_gpu, unsigned clock, unsigned *mhz);
typedef nm_nvml_status nm_nvmlDeviceGetMaxClockInfo(nm_nvml_gpu, unsigned clock, unsigned *mhz);
typedef nm_nvml_status nm_nvmlDeviceGetCurrentClocksEventReasons(nm_nvml_gpu, unsigned long long *reasons);
typedef nm_nvml_status nm_nvmlDeviceGetCurrentClocksThrottleReasons(nm_nvml_gpu, unsigned long long *reasons);
typedef nm_nvml_status nm_nvmlDeviceGetCurrPcieLinkWidth(nm_nvml_gpu, unsigned *lanes);
typedef nm_nvml_status nm_nvmlDeviceGetMaxPcieLinkWidth(nm_nvml_gpu, unsigned *lanes);
typedef nm_nvml_status nm_nvmlDeviceGetCurrPcieLinkGeneration(nm_nvml_gpu, unsigned *generation);
typedef nm_nvml_status nm_nvmlDeviceGetMaxPcieLinkGeneration(nm_nvml_gpu, unsigned *generation);
typedef nm_nvml_status nm_nvmlDeviceGetPcieReplayCounter(nm_nvml_gpu, unsigned *replays);
typedef nm_nvml_status nm_nvmlDeviceGetEccMode(nm_nvml_gpu, unsigned *now, unsigned *after_reboot);
typedef nm_nvml_status nm_nvmlDeviceGetTotalEccErrors(nm_nvml_gpu, unsigned kind, unsigned since, unsigned long long *);
typedef nm_nvml_status nm_nvmlDeviceGetRemappedRows(nm_nvml_gpu, unsigned *corrected, unsigned *uncorrected,
                                                    unsigned *is_pending, unsigned *has_failed);
typedef nm_nvml_status nm_nvmlDeviceGetNvLinkState(nm_nvml_gpu, unsigned link, unsigned *is_active);
typedef nm_nvml_status nm_nvmlDeviceGetFieldValues(nm_nvml_gpu, int count, nm_nvml_field *);
typedef nm_nvml_status nm_nvmlDeviceGetComputeRunningProcesses_v3(nm_nvml_gpu, unsigned *count, nm_nvml_process *);
typedef nm_nvml_status nm_nvmlEventSetCreate(nm_nvml_event_set *);
typedef nm_nvml_status nm_nvmlDeviceRegisterEvents(nm_nvml_gpu, unsigned long long types, nm_nvml_event_set);
typedef nm_nvml_status nm_nvmlEventSetWait_v2(nm_nvml_event_set, nm_nvml_event *, unsigned milliseconds);
typedef nm_nvml_status nm_nvmlEventSetFree(nm_nvml_event_set);
