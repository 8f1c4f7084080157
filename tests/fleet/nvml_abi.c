// Our declarations of NVML against NVIDIA's own header.
#include "tests/testing.h"

#include "backends/cuda/nvml_abi.h"

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define assert_type(ours, theirs) assert_true(__builtin_types_compatible_p(ours, theirs))
#define assert_function(name) assert_type(nm_##name, __typeof__(name))

// For a function that takes a structure, which each side declares under its own name.
#define assert_function_of(name, our_parameters, their_parameters)                                                     \
  do {                                                                                                                 \
    assert_type(nm_##name, nm_nvml_status our_parameters);                                                             \
    assert_type(__typeof__(name), nm_nvml_status their_parameters);                                                    \
  } while (0)

#define assert_member(ours, our_member, theirs, their_member)                                                          \
  do {                                                                                                                 \
    assert_int_equal(sizeof(ours), sizeof(theirs));                                                                    \
    assert_int_equal(offsetof(ours, our_member), offsetof(theirs, their_member));                                      \
    assert_type(__typeof__((ours){0}.our_member), __typeof__((theirs){0}.their_member));                               \
  } while (0)

static void constants_agree(void **state) {
  (void)state;
  assert_int_equal(NM_NVML_SUCCESS, NVML_SUCCESS);
  assert_int_equal(NM_NVML_INSUFFICIENT_SIZE, NVML_ERROR_INSUFFICIENT_SIZE);
  assert_int_equal(NM_NVML_TIMEOUT, NVML_ERROR_TIMEOUT);
  assert_int_equal(NM_NVML_FUNCTION_NOT_FOUND, NVML_ERROR_FUNCTION_NOT_FOUND);
  assert_int_equal(NM_NVML_GPU_IS_LOST, NVML_ERROR_GPU_IS_LOST);
  assert_int_equal(NM_NVML_CLOCK_SM, NVML_CLOCK_SM);
  assert_int_equal(NM_NVML_CLOCK_MEM, NVML_CLOCK_MEM);
  assert_int_equal(NM_NVML_TEMPERATURE_GPU, NVML_TEMPERATURE_GPU);
  assert_int_equal(NM_NVML_FEATURE_ENABLED, NVML_FEATURE_ENABLED);
  assert_int_equal(NM_NVML_CORRECTED, NVML_MEMORY_ERROR_TYPE_CORRECTED);
  assert_int_equal(NM_NVML_UNCORRECTED, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
  assert_int_equal(NM_NVML_VOLATILE_ECC, NVML_VOLATILE_ECC);
  assert_int_equal(NM_NVML_RETIRED_SBE, NVML_FI_DEV_RETIRED_SBE);
  assert_int_equal(NM_NVML_RETIRED_DBE, NVML_FI_DEV_RETIRED_DBE);
  assert_int_equal(NM_NVML_RETIRED_PENDING, NVML_FI_DEV_RETIRED_PENDING);
  assert_int_equal(NM_NVML_UNSIGNED_INT, NVML_VALUE_TYPE_UNSIGNED_INT);
  assert_int_equal(NM_NVML_NVLINK_REPLAYS, NVML_FI_DEV_NVLINK_ERROR_DL_REPLAY);
  assert_int_equal(NM_NVML_NVLINK_RECOVERIES, NVML_FI_DEV_NVLINK_ERROR_DL_RECOVERY);
  assert_int_equal(NM_NVML_NVLINK_CRC_ERRORS, NVML_FI_DEV_NVLINK_ERROR_DL_CRC);
  assert_int_equal(NM_NVML_NVLINK_STATE, NVML_FI_DEV_NVLINK_GET_STATE);
#ifdef NVML_NVLINK_STATE_SLEEP
  assert_int_equal(NM_NVML_NVLINK_ASLEEP, NVML_NVLINK_STATE_SLEEP);
#endif
#ifdef NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS
  assert_int_equal(NM_NVML_NVLINK5_RECEIVE_ERRORS, NVML_FI_DEV_NVLINK_COUNT_RCV_ERRORS);
  assert_int_equal(NM_NVML_NVLINK5_RECOVERIES, NVML_FI_DEV_NVLINK_COUNT_LINK_RECOVERY_EVENTS);
#endif
  assert_int_equal(NM_NVML_XID_EVENT, nvmlEventTypeXidCriticalError);
#ifdef nvmlEventTypeGpuUnavailableError
  assert_int_equal(NM_NVML_UNAVAILABLE_EVENT, nvmlEventTypeGpuUnavailableError);
#endif
  assert_int_equal(NM_NVML_IDLE, nvmlClocksThrottleReasonGpuIdle);
  assert_int_equal(NM_NVML_POWER_CAP, nvmlClocksThrottleReasonSwPowerCap);
  assert_int_equal(NM_NVML_HW_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown);
  assert_int_equal(NM_NVML_SW_THERMAL, nvmlClocksThrottleReasonSwThermalSlowdown);
  assert_int_equal(NM_NVML_HW_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown);
  assert_int_equal(NM_NVML_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
}

static void layouts_agree(void **state) {
  (void)state;
  assert_member(nm_nvml_event, type, nvmlEventData_t, eventType);
  assert_member(nm_nvml_event, xid, nvmlEventData_t, eventData);
  assert_member(nm_nvml_field, id, nvmlFieldValue_t, fieldId);
  assert_member(nm_nvml_field, scope, nvmlFieldValue_t, scopeId);
  assert_member(nm_nvml_field, value.widest, nvmlFieldValue_t, value.ullVal);
  assert_member(nm_nvml_field, status, nvmlFieldValue_t, nvmlReturn);
  assert_member(nm_nvml_field, value.count, nvmlFieldValue_t, value.uiVal);
  assert_member(nm_nvml_process, pid, nvmlProcessInfo_v2_t, pid);
#ifdef nvmlC2cModeInfo_v1
  assert_member(nm_nvml_c2c_mode, is_enabled, nvmlC2cModeInfo_v1_t, isC2cEnabled);
#endif
}

static void functions_agree(void **state) {
  (void)state;
  assert_function(nvmlInit_v2);
  assert_function(nvmlSystemGetDriverVersion);
  assert_function(nvmlDeviceGetHandleByUUID);
  assert_function(nvmlDeviceGetSerial);
  assert_function(nvmlDeviceGetVbiosVersion);
  assert_function(nvmlDeviceGetEnforcedPowerLimit);
  assert_function(nvmlDeviceGetPowerUsage);
  assert_function(nvmlDeviceGetTotalEnergyConsumption);
  assert_function(nvmlDeviceGetTemperature);
  assert_function(nvmlDeviceGetClockInfo);
  assert_function(nvmlDeviceGetMaxClockInfo);
  assert_function(nvmlDeviceGetCurrentClocksThrottleReasons);
  assert_function(nvmlDeviceGetCurrPcieLinkWidth);
  assert_function(nvmlDeviceGetMaxPcieLinkWidth);
  assert_function(nvmlDeviceGetCurrPcieLinkGeneration);
  assert_function(nvmlDeviceGetMaxPcieLinkGeneration);
  assert_function(nvmlDeviceGetPcieReplayCounter);
  assert_function(nvmlDeviceGetEccMode);
  assert_function(nvmlDeviceGetTotalEccErrors);
  assert_function(nvmlDeviceGetRemappedRows);
  assert_function(nvmlDeviceGetNvLinkState);
  assert_function(nvmlEventSetCreate);
  assert_function(nvmlDeviceRegisterEvents);
  assert_function(nvmlEventSetFree);
  assert_function_of(nvmlDeviceGetFieldValues, (nm_nvml_gpu, int, nm_nvml_field *),
                     (nm_nvml_gpu, int, nvmlFieldValue_t *));
  assert_function_of(nvmlDeviceGetComputeRunningProcesses_v3, (nm_nvml_gpu, unsigned *, nm_nvml_process *),
                     (nm_nvml_gpu, unsigned *, nvmlProcessInfo_t *));
  assert_function_of(nvmlEventSetWait_v2, (nm_nvml_event_set, nm_nvml_event *, unsigned),
                     (nm_nvml_event_set, nvmlEventData_t *, unsigned));
#ifdef nvmlC2cModeInfo_v1
  assert_function_of(nvmlDeviceGetC2cModeInfoV, (nm_nvml_gpu, nm_nvml_c2c_mode *),
                     (nm_nvml_gpu, nvmlC2cModeInfo_v1_t *));
#endif
#ifdef nvmlClocksEventReasonAll
  assert_function(nvmlDeviceGetCurrentClocksEventReasons);
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(constants_agree), cmocka_unit_test(layouts_agree),
                                     cmocka_unit_test(functions_agree)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
