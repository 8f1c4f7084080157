// A retest decides a node's speed, but does not undo a wrong result.
#include "driver/fleet/judging.h"
#include "driver/fleet/waivers.h"

#include <string.h>

// A GPU keeps its identity in another node. A CPU's is its host's, so that a change of launch does not hide it.
static const char *identity(nm_pool *pool, const nm_node *node, const nm_component *component) {
  if (component->is_gpu && strncmp(component->id, "gpu", strlen("gpu")) != 0) // not anonymous
    return component->id;
  return nm_pool_format(pool, "%s:%s", node->host, component->is_gpu ? component->id : "cpu");
}

static bool computed_wrongly(const nm_component *component) {
  const nm_record *record = component->record;
  NM_EACH (const nm_record_row, row, record->rows, record->row_count)
    if (row->status == NM_STATUS_WRONG && nm_text_equal(row->device_id, component->id) &&
        !nm_crosses_iommu(component, row))
      return true;
  return false;
}

static void recall_wrong_results(nm_fleet *fleet, const nm_node *node, const nm_groups *offences) {
  nm_attempt *latest = nm_latest(node);
  const char *previous = "";
  NM_EACH (const nm_component, part, latest->components, latest->component_count) {
    const char *name = identity(&fleet->pool, node, part);
    const nm_group *found = nm_groups_find(offences, "%s", name);
    const nm_component *offender = found ? found->item[0] : NULL;
    if (!offender || offender->record == part->record || nm_text_equal(name, previous))
      continue;
    previous = name;
    if (nm_wrong_result_is_waived(fleet, name, part))
      nm_find(fleet, &latest->findings, NM_GRADE_WARN, offender, "its wrong result of %s was waived",
              offender->record->started);
    else
      nm_find(fleet, &latest->findings, NM_GRADE_WRONG, offender,
              "it computed wrongly on %s at %s; replace it, or give --waive %s", offender->record->host,
              offender->record->started, name);
  }
}

// Says by which limits, since those may have changed.
static const char *recall_grade(nm_pool *pool, const nm_attempt *attempt) {
  const char *grade = nm_grade_names[attempt->findings.grade];
  if (attempt->kept_limits)
    return nm_pool_format(pool, "was %s under the limits that it ran with (SHA-256 %.12s)", grade,
                          attempt->kept_limits->sha256.text);
  return attempt->limits ? nm_pool_format(pool, "kept no limits, and by the present ones is %s", grade)
                         : nm_pool_format(pool, "was %s", grade);
}

static void recall_attempts(nm_fleet *fleet, const nm_node *node) {
  nm_attempt *latest = nm_latest(node);
  int most_gpus = 0;
  bool had_acceptance = false;
  for (const nm_attempt *attempt = node->attempts; attempt < latest; attempt++) {
    const nm_findings *findings = &attempt->findings;
    had_acceptance |= nm_is_acceptance(attempt->records[0]);
    most_gpus = (int)fmax(most_gpus, nm_count_gpus(attempt));
    nm_find(fleet, &latest->findings, NM_GRADE_PASS, NULL, "the attempt of %s %s%s%s", attempt->records[0]->started,
            recall_grade(&fleet->pool, attempt), findings->count ? ": " : "",
            findings->count ? findings->finding->text : "");
  }
  if (had_acceptance && !nm_is_acceptance(latest->records[0]))
    nm_find(fleet, &latest->findings, NM_GRADE_INCOMPLETE, NULL,
            "a record of `nestmark run` does not replace one of `nestmark accept`: retest, or move it away");
  if (fleet->criteria->gpus_per_node < 0 && nm_count_gpus(latest) < most_gpus)
    nm_find(fleet, &latest->findings, NM_GRADE_INCOMPLETE, NULL,
            "GPUs are missing: %d tested, %d in an earlier attempt", nm_count_gpus(latest), most_gpus);
}

// Where any node has had the whole test, a quick check does not stand in for it.
static void refuse_quick_checks(nm_fleet *fleet) {
  bool has_acceptance = false;
  NM_EACH (const nm_record, record, fleet->records->records, fleet->records->count)
    has_acceptance |= nm_is_acceptance(record) && !nm_is_quick_check(record);
  NM_EACH (const nm_node, node, fleet->nodes, has_acceptance ? fleet->node_count : 0)
    if (nm_latest(node)->record_count && nm_is_quick_check(nm_latest(node)->records[0]))
      nm_find(fleet, &nm_latest(node)->findings, NM_GRADE_INCOMPLETE, NULL,
              "its latest attempt is a quick check, which is no acceptance: retest, or move the record away");
}

void nm_judge_history(nm_fleet *fleet) {
  refuse_quick_checks(fleet);
  nm_groups offences = {0};
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    for (const nm_attempt *attempt = node->attempts; attempt <= nm_latest(node); attempt++)
      for (int c = 0; c < attempt->component_count && attempt->findings.grade == NM_GRADE_WRONG; c++)
        if (computed_wrongly(&attempt->components[c]))
          nm_groups_add(&offences, &attempt->components[c], "%s",
                        identity(&fleet->pool, node, &attempt->components[c]));
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count) {
    recall_wrong_results(fleet, node, &offences);
    recall_attempts(fleet, node);
  }
  nm_groups_free(&offences);
}
