#include "driver/fleet/waivers.h"

#include "driver/fleet/judging.h"
#include "driver/support/names.h"

#include <fnmatch.h>
#include <string.h>

static const char *const names[NM_WAIVABLE_COUNT] = {
    [NM_WAIVE_NO_ECC] = "no-ecc",
    [NM_WAIVE_NO_XID] = "no-xid",
    [NM_WAIVE_NO_REMAPPING] = "no-remapping",
    [NM_WAIVE_NO_THROTTLE] = "no-throttle",
    [NM_WAIVE_NO_PCIE] = "no-pcie",
    [NM_WAIVE_ECC_OFF] = "ecc-off",
    [NM_WAIVE_EARLIER_ECC] = "earlier-ecc",
    [NM_WAIVE_PCIE_SLOT] = "pcie-slot",
    [NM_WAIVE_PCIE_WIDTH] = "pcie-width",
    [NM_WAIVE_GPU_LOST] = "gpu-lost",
    [NM_WAIVE_BELOW_PEAK] = "below-peak",
    [NM_WAIVE_NVLINK_DOWN] = "nvlink-down",
    [NM_WAIVE_PORTS] = "fewer-ports",
    [NM_WAIVE_THIN_CUT] = "thin-cut",
};

// A word alone may be any serial number. Whether it matches shows only in the records.
int nm_waiver_check(const char *waiver, nm_error *error) {
  const char *colon = strrchr(waiver, ':');
  if (!*waiver || colon == waiver)
    return nm_fail(error, "bad --waive '%s': give NAME, DEVICE:NAME or DEVICE", waiver);
  if (!colon || fnmatch("@(cpu|net|gpu+([0-9]))", colon + 1, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
    return 0;
  return nm_name_find("waiver", colon + 1, names, NM_WAIVABLE_COUNT, error) < 0 ? -1 : 0;
}

// The user's own spelling of a waiver, or NULL if it was not given.
static const char *use_waiver(nm_fleet *fleet, const char *wanted) {
  const nm_criteria *criteria = fleet->criteria;
  const char *found = NULL;
  for (int w = 0; w < criteria->waived_count && *wanted; w++)
    if (strcasecmp(criteria->waived[w], wanted) == 0) {
      fleet->waiver_is_used[w] = true;
      found = criteria->waived[w];
    }
  return found;
}

static void find_waivable(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const char *host,
                          const nm_component *gpu, nm_waivable kind, const char *text) {
  nm_pool pool = {0};
  const char *const scopes[] = {"", host, nm_short_host(&pool, host), gpu ? gpu->id : "",
                                gpu ? nm_component_fact(gpu, "serial") : ""};
  const char *waiver = NULL;
  for (int s = 0; s < NM_LENGTH(scopes); s++) {
    const char *found = use_waiver(fleet, nm_text_join(&pool, scopes[s], ":", names[kind]));
    waiver = found ? found : waiver;
  }
  if (waiver)
    nm_find(fleet, findings, NM_GRADE_WARN, gpu, "%s; waived by --waive %s", text, waiver);
  else
    nm_find(fleet, findings, grade, gpu, "%s; to accept that, give --waive %s", text, names[kind]);
  nm_pool_free(&pool);
}

void nm_find_waivable(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_component *gpu, nm_waivable kind,
                      const char *text) {
  find_waivable(fleet, findings, grade, gpu->record->host, gpu, kind, text);
}

void nm_find_host_waivable(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const char *host, nm_waivable kind,
                           const char *text) {
  find_waivable(fleet, findings, grade, host ? host : "", NULL, kind, text);
}

bool nm_wrong_result_is_waived(nm_fleet *fleet, const char *identity, const nm_component *component) {
  const char *by_identity = use_waiver(fleet, identity);
  return (component && use_waiver(fleet, nm_component_fact(component, "serial"))) || by_identity;
}

// A node is given the waivers of the whole fleet, so it needs only some.
void nm_review_waivers(nm_fleet *fleet) {
  const nm_criteria *criteria = fleet->criteria;
  for (int w = 0; w < criteria->waived_count && !criteria->is_own_record; w++)
    if (!fleet->waiver_is_used[w])
      nm_find(fleet, &fleet->findings, NM_GRADE_WARN, NULL,
              "--waive %s names no finding, and no retested device with a wrong result",
              nm_text_printable(&fleet->pool, criteria->waived[w]));
}
