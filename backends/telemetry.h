// What a GPU's sensors and counters said over a stretch of time.
#pragma once

typedef enum {
  NM_WATCHED_S,
  NM_THERMAL_S,   // slowed by heat
  NM_SLOWDOWN_S,  // slowed by the hardware for another reason, such as the power brake
  NM_POWER_CAP_S, // at the power limit, as a sound GPU under load is
  NM_SM_MHZ,
  NM_MEMORY_MHZ,
  NM_TEMPERATURE_C,
  NM_POWER_W,
  NM_ENERGY_J,
  NM_ECC_CORRECTED,
  NM_ECC_UNCORRECTED,
  NM_ECC_UNCORRECTED_TOTAL, // since the driver was loaded
  NM_REMAPPED_ROWS,
  NM_REMAP_PENDING,
  NM_REMAP_FAILED,
  NM_XID_EVENTS,
  NM_XID,          // the highest number among them
  NM_HARDWARE_XID, // the highest that no program can cause; 0 if there was none
  NM_GPU_LOST,
  NM_SOME_GPU_LOST, // of the node, perhaps another
  NM_PCIE_WIDTH,
  NM_LEAST_PCIE_WIDTH, // while the GPU was busy
  NM_PCIE_GENERATION,
  NM_PCIE_REPLAYS,
  NM_NVLINKS, // that it has
  NM_NVLINKS_DOWN,
  NM_NVLINK_ERRORS,     // packets that were damaged, and sent again
  NM_NVLINK_RECOVERIES, // times that a link had to be trained again
  NM_SENSOR_COUNT
} nm_sensor;

// NaN, never 0, stands for what is unavailable.
typedef struct nm_telemetry {
  double value[NM_SENSOR_COUNT];
} nm_telemetry;

// As records spell it.
const char *nm_sensor_name(nm_sensor sensor);

nm_telemetry nm_telemetry_unavailable(void);

// Extends `whole` by another stretch: times and counts add up, the SM clock is a mean over time, and the rest are
// extremes.
void nm_telemetry_extend(nm_telemetry *whole, const nm_telemetry *part);
