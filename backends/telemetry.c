#include "backends/telemetry.h"

#include <math.h>

static const struct {
  const char *name;
  enum { SUM, MEAN, PEAK, LEAST } kind;
} sensors[NM_SENSOR_COUNT] = {
    [NM_WATCHED_S] = {"watched_s", SUM},
    [NM_THERMAL_S] = {"thermal_s", SUM},
    [NM_SLOWDOWN_S] = {"slowdown_s", SUM},
    [NM_POWER_CAP_S] = {"power_cap_s", SUM},
    [NM_SM_MHZ] = {"sm_mhz", MEAN},
    [NM_MEMORY_MHZ] = {"memory_mhz", PEAK},
    [NM_TEMPERATURE_C] = {"temperature_c", PEAK},
    [NM_POWER_W] = {"power_w", PEAK},
    [NM_ENERGY_J] = {"energy_j", SUM},
    [NM_ECC_CORRECTED] = {"ecc_corrected", SUM},
    [NM_ECC_UNCORRECTED] = {"ecc_uncorrected", SUM},
    [NM_ECC_UNCORRECTED_TOTAL] = {"ecc_uncorrected_total", PEAK},
    [NM_REMAPPED_ROWS] = {"remapped_rows", PEAK},
    [NM_REMAP_PENDING] = {"remap_pending", PEAK},
    [NM_REMAP_FAILED] = {"remap_failed", PEAK},
    [NM_XID_EVENTS] = {"xid_events", SUM},
    [NM_XID] = {"xid", PEAK},
    [NM_HARDWARE_XID] = {"hardware_xid", PEAK},
    [NM_GPU_LOST] = {"gpu_lost", PEAK},
    [NM_SOME_GPU_LOST] = {"some_gpu_lost", PEAK},
    [NM_PCIE_WIDTH] = {"pcie_width", PEAK},
    [NM_LEAST_PCIE_WIDTH] = {"least_pcie_width", LEAST},
    [NM_PCIE_GENERATION] = {"pcie_generation", PEAK},
    [NM_PCIE_REPLAYS] = {"pcie_replays", SUM},
    [NM_NVLINKS] = {"nvlinks", PEAK},
    [NM_NVLINKS_DOWN] = {"nvlinks_down", PEAK},
    [NM_NVLINK_ERRORS] = {"nvlink_errors", SUM},
    [NM_NVLINK_RECOVERIES] = {"nvlink_recoveries", SUM},
};

const char *nm_sensor_name(nm_sensor sensor) {
  return sensors[sensor].name;
}

nm_telemetry nm_telemetry_unavailable(void) {
  nm_telemetry none;
  for (int s = 0; s < NM_SENSOR_COUNT; s++)
    none.value[s] = NAN;
  return none;
}

void nm_telemetry_extend(nm_telemetry *whole, const nm_telemetry *part) {
  const double seconds = whole->value[NM_WATCHED_S] + part->value[NM_WATCHED_S];
  const double weight = seconds > 0 ? part->value[NM_WATCHED_S] / seconds : 0;
  for (int s = 0; s < NM_SENSOR_COUNT; s++) {
    const double before = whole->value[s], added = part->value[s];
    if (sensors[s].kind == LEAST)
      whole->value[s] = fmin(before, added);
    else if (sensors[s].kind == PEAK || isnan(before) || isnan(added))
      whole->value[s] = fmax(before, added);
    else
      whole->value[s] = sensors[s].kind == SUM ? before + added : before + weight * (added - before);
  }
}
