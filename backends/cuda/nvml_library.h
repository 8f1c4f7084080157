// NVML is opened at run time, so that the program starts where there is no NVIDIA driver.
#pragma once

#include "backends/cuda/internal.h"
#include "backends/cuda/nvml_abi.h"

// NULL where NVML or the function is unavailable.
void *nm_nvml_find(const char *name);

#define NM_NVML_STATUS(function, ...)                                                                                  \
  (nm_nvml_find(#function) ? ((nm_##function *)nm_nvml_find(#function))(__VA_ARGS__) : NM_NVML_FUNCTION_NOT_FOUND)

// Whether the function exists and succeeds.
#define NM_NVML(function, ...) (NM_NVML_STATUS(function, __VA_ARGS__) == NM_NVML_SUCCESS)

enum {
  NM_SLOWDOWN_REASONS = NM_NVML_HW_SLOWDOWN | NM_NVML_POWER_BRAKE,
  NM_THERMAL_REASONS = NM_NVML_SW_THERMAL | NM_NVML_HW_THERMAL,
};

nm_nvml_status nm_nvml_clock_reasons(nm_nvml_gpu gpu, unsigned long long *reasons);

// Sets the count of NVLinks and of those that are down; and the errors of the others, since the driver was loaded.
void nm_nvml_read_links(nm_nvml_gpu gpu, nm_telemetry *states, nm_telemetry *errors);

// By UUID: NVML numbers the GPUs differently from CUDA.
static inline nm_nvml_status nm_nvml_look_up(const nm_device_info *info, nm_nvml_gpu *gpu) {
  return NM_NVML_STATUS(nvmlDeviceGetHandleByUUID, info->id, gpu);
}
