// Whether an attempt tested the whole node: every GPU and every core.
#include "driver/fleet/judging.h"

static double number(const nm_record *record, const char *fact) {
  return nm_fact_number(nm_record_lookup(record, "%s", fact));
}

bool nm_lacks_cores(const nm_record *record) {
  return number(record, "cpu.cores_allowed") < number(record, "cpu.cores_installed");
}

bool nm_lacks_near_memory(const nm_record *record) {
  return number(record, "acceptance.barred_nodes") > 0;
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

// A NUMA node is tested with a thread on each of its cores.
static int count_tested_cores(const nm_attempt *attempt, const nm_record *record) {
  double count = 0;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
    if (part->record == record && !part->is_gpu && part->figure_count)
      count += part->figures->row->threads;
  return (int)fmin(count, INT32_MAX);
}

static void judge_cores(nm_fleet *fleet, nm_attempt *attempt, const nm_record *record) {
  nm_findings *findings = &attempt->findings;
  const double allowed = number(record, "cpu.cores_allowed"), installed = number(record, "cpu.cores_installed");
  const int tested = count_tested_cores(attempt, record);
  if (allowed < installed)
    nm_find(fleet, findings, 2 * allowed <= installed ? NM_GRADE_INCOMPLETE : NM_GRADE_WARN, NULL,
            "a launch problem: only %.0f of %.0f cores were allowed; give the task the whole node, without binding",
            allowed, installed);
  if (nm_is_acceptance(record) && !record->defect && tested < allowed)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL,
            "%.0f of its %.0f cores were not tested: hwloc puts them in no NUMA node of their own", allowed - tested,
            allowed);
  if (nm_lacks_near_memory(record))
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL,
            "a launch problem: the cpuset allows the cores of %.0f NUMA node(s), but not their memory",
            number(record, "acceptance.barred_nodes"));
  for (int r = 0; r < record->row_count; r++)
    if (record->rows[r].flags & NM_FLAG_OVERSUBSCRIBED) {
      nm_find(fleet, findings, NM_GRADE_INCOMPLETE, NULL, "a launch problem: %d threads had fewer CPUs than that",
              record->rows[r].threads);
      return;
    }
}

static void judge_gpus(nm_fleet *fleet, nm_attempt *attempt) {
  const nm_record *first = attempt->records[0];
  const int tested = nm_count_gpus(attempt), expected = fleet->criteria->gpus_per_node;
  const double tasks = number(first, "task.count"), on_bus = number(first, "acceptance.pci_gpus");
  const char *why = nm_record_lookup(first, "no_gpu");
  nm_findings *findings = &attempt->findings;
  if (tested && tasks > 1 && fleet->criteria->is_own_record) {
    nm_find(
        fleet, findings, NM_GRADE_INCOMPLETE, NULL,
        "this is task %.0f of %.0f, and tested only part of the node: `nestmark check` judges their records together",
        number(first, "task.rank"), tasks);
    return;
  }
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

void nm_judge_coverage(nm_fleet *fleet, nm_attempt *attempt) {
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count) {
    if (part->is_gpu && find_twin(attempt, part))
      nm_find(fleet, &attempt->findings, NM_GRADE_INCOMPLETE, part, "a launch problem: two tasks landed on this GPU");
    if (nm_text_equal(nm_component_fact(part, "has_near_cores"), "false") && nm_lacks_cores(part->record))
      nm_find(fleet, &attempt->findings, NM_GRADE_WARN, part,
              "a launch problem: none of the cores near it was allowed");
  }
  judge_gpus(fleet, attempt);
  for (int r = 0; r < attempt->record_count; r++)
    if (!(number(attempt->records[r], "task.rank") > 0))
      judge_cores(fleet, attempt, attempt->records[r]);
}
