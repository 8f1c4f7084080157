// Opening NVML, and what it says about a board.
#include "backends/cuda/nvml_library.h"

#include <dlfcn.h>

void *nm_nvml_find(const char *name) {
  static void *library;
  static bool tried;
  if (!tried) {
    tried = true;
    library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    nm_nvmlInit_v2 *start = library ? dlsym(library, "nvmlInit_v2") : NULL;
    if (!start || start() != NM_NVML_SUCCESS)
      library = NULL;
  }
  return library ? dlsym(library, name) : NULL;
}

// Newer drivers have renamed the query.
nm_nvml_status nm_nvml_clock_reasons(nm_nvml_gpu gpu, unsigned long long *reasons) {
  const nm_nvml_status status = NM_NVML_STATUS(nvmlDeviceGetCurrentClocksEventReasons, gpu, reasons);
  return status == NM_NVML_FUNCTION_NOT_FOUND ? NM_NVML_STATUS(nvmlDeviceGetCurrentClocksThrottleReasons, gpu, reasons)
                                              : status;
}

// Such a GPU, as in Grace Hopper, shows one PCIe lane of 16 when it is sound.
static bool reaches_host_by_c2c(nm_nvml_gpu gpu) {
  nm_nvml_c2c_mode mode = {0};
  return NM_NVML(nvmlDeviceGetC2cModeInfoV, gpu, &mode) && mode.is_enabled;
}

void nm_nvml_describe(nm_device_info *info) {
  if (!NM_NVML(nvmlSystemGetDriverVersion, info->gpu.driver, sizeof info->gpu.driver))
    *info->gpu.driver = '\0';
  nm_nvml_gpu gpu;
  if (nm_nvml_look_up(info, &gpu) != NM_NVML_SUCCESS)
    return;
  nm_board *board = &info->gpu.board;
  if (!NM_NVML(nvmlDeviceGetSerial, gpu, board->serial, sizeof board->serial))
    *board->serial = '\0';
  if (!NM_NVML(nvmlDeviceGetVbiosVersion, gpu, board->vbios, sizeof board->vbios))
    *board->vbios = '\0';
  unsigned value;
  board->power_limit_w = NM_NVML(nvmlDeviceGetEnforcedPowerLimit, gpu, &value) ? (int)value / 1000 : 0;
  board->max_sm_mhz = NM_NVML(nvmlDeviceGetMaxClockInfo, gpu, NM_NVML_CLOCK_SM, &value) ? (int)value : 0;
  board->has_c2c = reaches_host_by_c2c(gpu);
  if (nm_gpu_has_pcie(info)) {
    board->max_pcie_width = NM_NVML(nvmlDeviceGetMaxPcieLinkWidth, gpu, &value) ? (int)value : 0;
    board->max_pcie_generation = NM_NVML(nvmlDeviceGetMaxPcieLinkGeneration, gpu, &value) ? (int)value : 0;
  }
  unsigned ecc, ecc_after_reboot;
  if (NM_NVML(nvmlDeviceGetEccMode, gpu, &ecc, &ecc_after_reboot))
    board->ecc = ecc == NM_NVML_FEATURE_ENABLED ? NM_ECC_ON : NM_ECC_OFF;
}

// Idling and the power cap do not count: a sound GPU shows both.
bool nm_nvml_throttled(const nm_device *device) {
  nm_nvml_gpu gpu;
  unsigned long long reasons = 0;
  return nm_nvml_look_up(&device->info, &gpu) == NM_NVML_SUCCESS &&
         nm_nvml_clock_reasons(gpu, &reasons) == NM_NVML_SUCCESS &&
         (reasons & (NM_SLOWDOWN_REASONS | NM_THERMAL_REASONS));
}
