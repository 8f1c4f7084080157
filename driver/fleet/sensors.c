// What a GPU's board, counters and sensors say of it. A reading that is absent is no sign of health.
#include "driver/fleet/judging.h"
#include "driver/fleet/waivers.h"

// Shares of the load that heat or the hardware may slow.
static const double THROTTLED_TO_WARN = 0.02, THROTTLED_TO_FAIL = 0.10;
enum { WIDEST_PCIE = 16 };

typedef struct subject {
  nm_fleet *fleet;
  nm_findings *findings;
  const nm_component *gpu;
} subject;

#define FIND(of, grade, ...) nm_find((of)->fleet, (of)->findings, grade, (of)->gpu, __VA_ARGS__)
#define FIND_WAIVABLE(of, grade, kind, ...)                                                                            \
  nm_find_waivable((of)->fleet, (of)->findings, grade, (of)->gpu, kind, nm_pool_format(&(of)->fleet->pool, __VA_ARGS__))

static double number(const subject *of, const char *fact) {
  return nm_fact_number(nm_component_fact(of->gpu, fact));
}

double nm_share_of_load(const nm_component *component, nm_sensor seconds) {
  return component->under_load.value[seconds] / component->under_load.value[NM_WATCHED_S];
}

static bool has_ecc_off(const subject *of) {
  return nm_text_equal(nm_component_fact(of->gpu, "ecc"), "false");
}

static void judge_memory(const subject *of) {
  static const struct {
    nm_sensor sensor;
    nm_grade grade;
    const char *what;
  } rules[] = {
      {NM_ECC_UNCORRECTED, NM_GRADE_HARDWARE, "uncorrected ECC errors during the test"},
      {NM_REMAP_FAILED, NM_GRADE_HARDWARE, "failure to remap a memory row"},
      {NM_REMAP_PENDING, NM_GRADE_HARDWARE, "row remapping that waits for a reset"},
      {NM_ECC_CORRECTED, NM_GRADE_WARN, "corrected ECC errors during the test"},
      {NM_REMAPPED_ROWS, NM_GRADE_WARN, "remapped memory rows"},
  };
  const double *value = of->gpu->overall.value;
  for (int r = 0; r < NM_LENGTH(rules); r++)
    if (value[rules[r].sensor] > 0)
      FIND(of, rules[r].grade, "%s: %.0f", rules[r].what, value[rules[r].sensor]);
  const double earlier = value[NM_ECC_UNCORRECTED_TOTAL] - fmax(0, value[NM_ECC_UNCORRECTED]);
  if (earlier > 0)
    FIND_WAIVABLE(of, NM_GRADE_HARDWARE, NM_WAIVE_EARLIER_ECC,
                  "uncorrected ECC errors from before the test, since the driver was loaded: %.0f", earlier);
  if (has_ecc_off(of))
    FIND_WAIVABLE(of, NM_GRADE_HARDWARE, NM_WAIVE_ECC_OFF, "it can have ECC, and has it off");
}

// A program's Xid ends that program's work. So if ours went on, the program was another.
static void judge_events(const subject *of) {
  const double *value = of->gpu->overall.value;
  if (value[NM_SOME_GPU_LOST] > 0 && !(value[NM_GPU_LOST] > 0))
    FIND_WAIVABLE(of, NM_GRADE_HARDWARE, NM_WAIVE_GPU_LOST, "it, or another GPU of the node, fell off the bus");
  const char *xid = nm_show_reading(&of->fleet->pool, value[value[NM_HARDWARE_XID] > 0 ? NM_HARDWARE_XID : NM_XID]);
  if (value[NM_GPU_LOST] > 0)
    FIND_WAIVABLE(of, NM_GRADE_HARDWARE, NM_WAIVE_GPU_LOST, "it fell off the bus or stopped answering%s%s",
                  value[NM_XID_EVENTS] > 0 ? ", with Xid " : "", value[NM_XID_EVENTS] > 0 ? xid : "");
  else if (value[NM_XID_EVENTS] > 0 && value[NM_HARDWARE_XID] == 0 && !of->gpu->faulted_with_xid)
    FIND(of, NM_GRADE_INCOMPLETE, "Xid %s is a program's fault, and not the test's: was another process on the GPU?",
         xid);
  else if (value[NM_XID_EVENTS] > 0)
    FIND(of, NM_GRADE_HARDWARE, "Xid %s; events during the test: %.0f", xid, value[NM_XID_EVENTS]);
}

// NVML's widest link is the narrower of card and slot.
static void judge_link(const subject *of) {
  const nm_component *gpu = of->gpu;
  const double widest = number(of, "max_pcie_width"), card = number(of, "card_pcie_width");
  if (widest < card)
    FIND_WAIVABLE(of, NM_GRADE_HARDWARE, NM_WAIVE_PCIE_SLOT, "it is an x%.0f card in an x%.0f slot", card, widest);
  if (gpu->pcie_width < widest)
    FIND_WAIVABLE(of, NM_GRADE_HARDWARE, NM_WAIVE_PCIE_WIDTH, "its PCIe link ran at x%.0f of x%.0f", gpu->pcie_width,
                  widest);
  if (gpu->pcie_generation < number(of, "max_pcie_generation"))
    FIND(of, NM_GRADE_WARN, "its PCIe link ran at generation %.0f of %.0f", gpu->pcie_generation,
         number(of, "max_pcie_generation"));
  if (gpu->overall.value[NM_PCIE_REPLAYS] > 0)
    FIND(of, NM_GRADE_WARN, "PCIe replays during the test: %.0f", gpu->overall.value[NM_PCIE_REPLAYS]);
}

static void judge_throttling(const subject *of) {
  const double heat = nm_share_of_load(of->gpu, NM_THERMAL_S), slowed = heat + nm_share_of_load(of->gpu, NM_SLOWDOWN_S);
  if (slowed >= THROTTLED_TO_WARN)
    FIND(of, slowed >= THROTTLED_TO_FAIL ? NM_GRADE_HARDWARE : NM_GRADE_WARN, "%s slowed it for %.0f%% of the load",
         2 * heat >= slowed ? "heat" : "the hardware or its power brake", 100 * slowed);
}

static bool lacks(const subject *of, nm_sensor sensor) {
  return of->gpu->was_unread[sensor] || isnan(of->gpu->under_load.value[sensor]);
}

// A link of 16 lanes is as wide as any card, so then the card's own width is not needed.
static bool lacks_link(const subject *of) {
  return nm_text_equal(nm_component_fact(of->gpu, "has_pcie"), "true") &&
         (lacks(of, NM_PCIE_WIDTH) || isnan(number(of, "max_pcie_width")) ||
          (number(of, "max_pcie_width") < WIDEST_PCIE && isnan(number(of, "card_pcie_width"))));
}

static void judge_absences(const subject *of) {
  const struct {
    bool is_absent;
    nm_waivable waiver;
    const char *name;
  } readings[] = {
      {lacks(of, NM_ECC_UNCORRECTED) && !has_ecc_off(of), NM_WAIVE_NO_ECC, "ECC"},
      {lacks(of, NM_XID_EVENTS), NM_WAIVE_NO_XID, "Xid"},
      {lacks(of, NM_REMAP_PENDING), NM_WAIVE_NO_REMAPPING, "remapping"},
      {lacks(of, NM_THERMAL_S), NM_WAIVE_NO_THROTTLE, "throttle"},
      {lacks_link(of), NM_WAIVE_NO_PCIE, "PCIe width"},
  };
  for (int r = 0; r < NM_LENGTH(readings); r++)
    if (readings[r].is_absent)
      FIND_WAIVABLE(of, NM_GRADE_INCOMPLETE, readings[r].waiver, "its %s readings are absent", readings[r].name);
}

void nm_judge_sensors(nm_fleet *fleet, nm_attempt *attempt, const nm_component *gpu, bool work_failed) {
  const subject of = {fleet, &attempt->findings, gpu};
  judge_events(&of);
  judge_memory(&of);
  judge_link(&of);
  nm_judge_nvlinks(fleet, attempt, gpu);
  judge_throttling(&of);
  // A GPU whose work failed may never have come to its load.
  if (nm_is_acceptance(gpu->record) && !work_failed)
    judge_absences(&of);
}
