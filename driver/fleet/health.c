#include "driver/fleet/judging.h"

// Shares of the load that heat or the hardware may slow.
static const double THROTTLED_TO_WARN = 0.02, THROTTLED_TO_FAIL = 0.10;

bool nm_lacks_cores(const nm_record *record) {
  return nm_fact_number(nm_record_lookup(record, "cpu.cores_allowed")) <
         nm_fact_number(nm_record_lookup(record, "cpu.cores_installed"));
}

// The component before this one that is the same GPU, or NULL.
static const nm_component *find_twin(const nm_attempt *attempt, const nm_component *gpu) {
  for (const nm_component *other = attempt->components; other < gpu; other++)
    if (other->is_gpu && nm_text_equal(other->id, gpu->id))
      return other;
  return NULL;
}

int nm_count_gpus(const nm_attempt *attempt) {
  int count = 0;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
    count += part->is_gpu && !find_twin(attempt, part);
  return count;
}

double nm_share_of_load(const nm_component *component, nm_sensor seconds) {
  return component->under_load.value[seconds] / component->under_load.value[NM_WATCHED_S];
}

static nm_grade grade_row(const nm_record_row *row) {
  if (row->status == NM_STATUS_WRONG)
    return NM_GRADE_WRONG;
  if (row->flags & NM_FLAG_TIMED_OUT)
    return NM_GRADE_TIMEOUT;
  return row->status > NM_STATUS_PASS || row->flags & NM_FLAG_UNREACHED ? NM_GRADE_INCOMPLETE : NM_GRADE_PASS;
}

// One finding for each kind of failure, since a bad device may fail every window of a soak.
static void judge_rows(nm_fleet *fleet, nm_findings *findings, const nm_component *component) {
  const nm_record_row *first[NM_GRADE_COUNT] = {0};
  int count[NM_GRADE_COUNT] = {0}, passed = 0;
  const nm_record *record = component->record;
  NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
    if (!nm_text_equal(row->device_id, component->id))
      continue;
    const nm_grade grade = grade_row(row);
    passed += row->status == NM_STATUS_PASS;
    if (count[grade]++ == 0)
      first[grade] = row;
  }
  for (nm_grade grade = NM_GRADE_WARN; grade < NM_GRADE_COUNT; grade++)
    if (count[grade])
      nm_find(fleet, findings, grade, component, "%s%s: %s%s", first[grade]->benchmark,
              first[grade]->window ? nm_pool_format(&fleet->pool, " in window %d", first[grade]->window) : "",
              first[grade]->reason,
              count[grade] > 1 ? nm_pool_format(&fleet->pool, " (the first of %d such rows)", count[grade]) : "");
  if (!passed && findings->grade < NM_GRADE_INCOMPLETE)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, component, "nothing was validated on it");
}

static void judge_counters(nm_fleet *fleet, nm_findings *findings, const nm_component *gpu) {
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
      {NM_PCIE_REPLAYS, NM_GRADE_WARN, "PCIe replays during the test"},
  };
  const double *value = gpu->overall.value;
  if (value[NM_XID_EVENTS] > 0)
    nm_find(fleet, findings, NM_GRADE_HARDWARE, gpu, "Xid %s; events during the test: %.0f",
            nm_show_reading(&fleet->pool, value[NM_XID]), value[NM_XID_EVENTS]);
  for (int r = 0; r < NM_LENGTH(rules); r++)
    if (value[rules[r].sensor] > 0)
      nm_find(fleet, findings, rules[r].grade, gpu, "%s: %.0f", rules[r].what, value[rules[r].sensor]);
}

static void judge_sensors(nm_fleet *fleet, nm_findings *findings, const nm_component *gpu) {
  const double *value = gpu->overall.value;
  if (isnan(value[NM_SM_MHZ]) && isnan(value[NM_ECC_UNCORRECTED])) {
    nm_find(fleet, findings, NM_GRADE_WARN, gpu,
            "its telemetry is unavailable, so heat, ECC and its link were not judged");
    return;
  }
  const double width = nm_fact_number(nm_component_fact(gpu, "max_pcie_width"));
  const double generation = nm_fact_number(nm_component_fact(gpu, "max_pcie_generation"));
  // An idle link slows down, so only a GPU that reached its load is judged.
  if (gpu->under_load.value[NM_WATCHED_S] > 0 && value[NM_PCIE_WIDTH] < width)
    nm_find(fleet, findings, NM_GRADE_HARDWARE, gpu, "its PCIe link ran at x%.0f of x%.0f", value[NM_PCIE_WIDTH],
            width);
  if (gpu->under_load.value[NM_WATCHED_S] > 0 && value[NM_PCIE_GENERATION] < generation)
    nm_find(fleet, findings, NM_GRADE_WARN, gpu, "its PCIe link ran at generation %.0f of %.0f",
            value[NM_PCIE_GENERATION], generation);
  const double heat = nm_share_of_load(gpu, NM_THERMAL_S), slowed = heat + nm_share_of_load(gpu, NM_SLOWDOWN_S);
  if (slowed >= THROTTLED_TO_WARN)
    nm_find(fleet, findings, slowed >= THROTTLED_TO_FAIL ? NM_GRADE_HARDWARE : NM_GRADE_WARN, gpu,
            "%s slowed it for %.0f%% of the load", 2 * heat >= slowed ? "heat" : "the hardware or its power brake",
            100 * slowed);
}

static void judge_cores(nm_fleet *fleet, nm_findings *findings, const nm_record *record) {
  const double allowed = nm_fact_number(nm_record_lookup(record, "cpu.cores_allowed"));
  const double installed = nm_fact_number(nm_record_lookup(record, "cpu.cores_installed"));
  if (allowed < installed)
    nm_find(fleet, findings, 2 * allowed <= installed ? NM_GRADE_INCOMPLETE : NM_GRADE_WARN, NULL,
            "a launch problem: only %.0f of %.0f cores were allowed; give the task the whole node, without binding",
            allowed, installed);
  for (int r = 0; r < record->row_count; r++)
    if (record->rows[r].flags & NM_FLAG_OVERSUBSCRIBED) {
      nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "a launch problem: %d threads had fewer CPUs than that",
              record->rows[r].threads);
      return;
    }
}

static void judge_record(nm_fleet *fleet, nm_findings *findings, const nm_record *record) {
  if (record->defect)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "%s", record->defect);
  if (nm_text_equal(nm_record_lookup(record, "acceptance.gpu_search_hung"), "true"))
    nm_find(fleet, findings, NM_GRADE_TIMEOUT, NULL, "the search for GPUs %s", nm_record_lookup(record, "no_gpu"));
  if (nm_text_equal(nm_record_lookup(record, "cpu.synthetic"), "true"))
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "hwloc described another machine, so nothing was bound");
  if (*nm_record_lookup(record, "inject"))
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "a fault was injected on purpose");
  if (!*nm_record_lookup(record, "acceptance.windows"))
    nm_find(fleet, findings, NM_GRADE_WARN, NULL,
            "the record is not from `nestmark accept`, so it has no load or pattern");
  if (!(nm_fact_number(nm_record_lookup(record, "task.rank")) > 0))
    judge_cores(fleet, findings, record);
  if (findings->grade < NM_GRADE_INCOMPLETE && (record->exit_code || !record->row_count))
    nm_find(fleet, findings, record->exit_code == NM_EXIT_FAILED ? NM_GRADE_WRONG : NM_GRADE_INCOMPLETE, NULL, "%s",
            nm_text_join(&fleet->pool, "the run did not pass", ": ", nm_record_lookup(record, "no_gpu")));
}

static void count_devices(nm_fleet *fleet, nm_attempt *attempt) {
  const nm_record *first = attempt->records[0];
  const double tasks = nm_fact_number(nm_record_lookup(first, "task.count"));
  if (tasks > 1 && fleet->criteria->is_own_record)
    return;
  const int tested = nm_count_gpus(attempt), expected = fleet->criteria->gpus_per_node;
  const double on_bus = nm_fact_number(nm_record_lookup(first, "acceptance.pci_gpus"));
  const char *why = nm_record_lookup(first, "no_gpu");
  nm_findings *findings = &attempt->findings;
  if (tested && attempt->record_count < tasks)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "only %d of its %.0f tasks sent a record",
            attempt->record_count, tasks);
  if (tested < expected)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "GPUs are missing: %d tested, %d expected%s%s%s", tested,
            expected, isnan(on_bus) ? "" : nm_pool_format(&fleet->pool, ", %.0f on the PCI bus", on_bus),
            *why ? "; " : "", why);
  else if (expected >= 0 && tested > expected)
    nm_find(fleet, findings, NM_GRADE_WARN, NULL, "it has more GPUs than expected: %d for %d", tested, expected);
  else if (expected < 0 && tested < on_bus)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "GPUs are missing: %d tested, %.0f on the PCI bus; %s", tested,
            on_bus, *why ? why : "if the others are hidden on purpose, give --gpus-per-node");
}

void nm_judge_health(nm_fleet *fleet, nm_attempt *attempt) {
  nm_findings *findings = &attempt->findings;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count) {
    judge_rows(fleet, findings, part);
    if (!part->is_gpu)
      continue;
    if (find_twin(attempt, part))
      nm_find(fleet, findings, NM_GRADE_INCOMPLETE, part, "a launch problem: two tasks landed on this GPU");
    if (nm_text_equal(nm_component_fact(part, "has_near_cores"), "false") && nm_lacks_cores(part->record))
      nm_find(fleet, findings, NM_GRADE_WARN, part, "a launch problem: none of the cores near it was allowed");
    judge_counters(fleet, findings, part);
    if (*nm_record_lookup(part->record, "acceptance.windows"))
      judge_sensors(fleet, findings, part);
  }
  count_devices(fleet, attempt);
  for (int r = 0; r < attempt->record_count; r++)
    judge_record(fleet, findings, attempt->records[r]);
}
