// Whether an attempt's rows and records show all its work done, and done right.
#include "driver/fleet/judging.h"

#include <string.h>

bool nm_crosses_iommu(const nm_component *component, const nm_record_row *row) {
  return (nm_text_equal(row->benchmark, "ceiling.p2p") || nm_text_equal(row->benchmark, "ceiling.allreduce")) &&
         strncmp(row->path, "nvlink", strlen("nvlink")) != 0 &&
         nm_text_equal(nm_component_fact(component, "peer_through_iommu"), "true");
}

static nm_grade grade_row(const nm_record_row *row) {
  if (row->status == NM_STATUS_WRONG)
    return NM_GRADE_WRONG;
  if (row->flags & NM_FLAG_TIMED_OUT)
    return NM_GRADE_TIMEOUT;
  return row->status > NM_STATUS_PASS || row->flags & NM_FLAG_UNREACHED ? NM_GRADE_INCOMPLETE : NM_GRADE_PASS;
}

// Rows that failed alike get one finding, since a bad device may fail every window of a soak.
typedef struct like_rows {
  const nm_record_row *first;
  int count;
} like_rows;

static void add_like_row(like_rows *rows, const nm_record_row *row) {
  if (rows->count++ == 0)
    rows->first = row;
}

static void find_rows(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_component *component,
                      like_rows rows, const char *cause) {
  nm_pool *pool = &fleet->pool;
  if (rows.count)
    nm_find(fleet, findings, grade, component, "%s%s%s: %s%s", rows.first->benchmark,
            *rows.first->peer ? nm_pool_format(pool, " to GPU %s", rows.first->peer) : "",
            rows.first->window ? nm_pool_format(pool, " in window %d", rows.first->window) : "",
            nm_text_join(pool, rows.first->reason, "; ", cause),
            rows.count > 1 ? nm_pool_format(pool, " (the first of %d such rows)", rows.count) : "");
}

// Returns whether any failed, with no setting to blame.
static bool judge_rows(nm_fleet *fleet, nm_findings *findings, const nm_component *component) {
  like_rows graded[NM_GRADE_COUNT] = {0}, unsupported = {0}, disturbed = {0}, left_out = {0};
  int passed = 0, failed = 0;
  const nm_record *record = component->record;
  NM_EACH (const nm_record_row, row, record->rows, record->row_count) {
    if (!nm_text_equal(row->device_id, component->id))
      continue;
    const nm_grade grade = grade_row(row);
    passed += row->status == NM_STATUS_PASS;
    if (row->status == NM_STATUS_SKIPPED && grade == NM_GRADE_PASS && nm_is_acceptance(record) &&
        !*nm_record_lookup(record, "inject"))
      add_like_row(&left_out, row);
    if (nm_row_is_disturbed(row))
      add_like_row(&disturbed, row);
    add_like_row(row->status > NM_STATUS_PASS && nm_crosses_iommu(component, row) ? &unsupported : &graded[grade], row);
  }
  for (nm_grade grade = NM_GRADE_WARN; grade < NM_GRADE_COUNT; grade++) {
    find_rows(fleet, findings, grade, component, graded[grade], "");
    failed += graded[grade].count;
  }
  find_rows(fleet, findings, NM_GRADE_INCOMPLETE, component, unsupported,
            "CUDA does not support peer copies over PCIe while the IOMMU translates: boot with iommu=pt, and retest");
  find_rows(fleet, findings, NM_GRADE_INCOMPLETE, component, disturbed,
            component->is_gpu ? "disturbed by another process on the GPU, or on the core that feeds it"
                              : "disturbed: another process, a CPU quota or the hypervisor took processor time");
  find_rows(fleet, findings, NM_GRADE_WARN, component, left_out, "so it was not tested");
  if (!passed && findings->grade < NM_GRADE_INCOMPLETE)
    nm_find(fleet, findings, NM_GRADE_INCOMPLETE, component, "nothing was validated on it");
  return failed;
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
  if (!nm_is_acceptance(record))
    nm_find(fleet, findings, NM_GRADE_WARN, NULL,
            "the record is not from `nestmark accept`, so it has no load or pattern");
  if (findings->grade < NM_GRADE_INCOMPLETE && (record->exit_code || !record->row_count))
    nm_find(fleet, findings, record->exit_code == NM_EXIT_FAILED ? NM_GRADE_WRONG : NM_GRADE_INCOMPLETE, NULL, "%s",
            nm_text_join(&fleet->pool, "the run did not pass", ": ", nm_record_lookup(record, "no_gpu")));
}

void nm_judge_health(nm_fleet *fleet, nm_attempt *attempt) {
  nm_findings *findings = &attempt->findings;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count) {
    const bool work_failed = judge_rows(fleet, findings, part);
    if (part->is_gpu)
      nm_judge_sensors(fleet, attempt, part, work_failed);
  }
  nm_judge_coverage(fleet, attempt);
  nm_judge_host(fleet, attempt);
  for (int r = 0; r < attempt->record_count; r++)
    judge_record(fleet, findings, attempt->records[r]);
}
