// What the files of the CUDA backend offer each other.
#pragma once

#include "backends/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

// fill.cu
int nm_cuda_fill(const nm_device *device, uint32_t *to, uint32_t word, size_t words, nm_error *error);
// The compute capability, such as 90, that this build's kernels were written for on the current GPU; -1 if none runs.
int nm_cuda_kernel_capability(nm_error *error);

// timing.c
int nm_cuda_run(const nm_device *device, nm_batch *batch, double *seconds, nm_error *error);
bool nm_cuda_disturbed(const nm_device *device, const nm_batch *batch, double seconds);
void nm_cuda_forget(nm_batch *batch);
int nm_cuda_inspect(const nm_device *device, const nm_batch *batch, nm_launch_info *info, nm_error *error);

// nvml*.c. Without NVML the driver and the board stay unknown, and nothing counts as throttled or shared.
void nm_nvml_describe(nm_device_info *info);
bool nm_nvml_throttled(const nm_device *device);
bool nm_nvml_is_shared(const nm_device *device);
nm_watch *nm_nvml_watch(const nm_device_info *info);
nm_telemetry nm_nvml_collect(nm_watch *watch);
void nm_nvml_unwatch(nm_watch *watch);

#ifdef __cplusplus
}
#endif
