// What the user chooses to accept, by name: docs/fleet.md.
#pragma once

#include "driver/fleet/fleet.h"

typedef enum {
  NM_WAIVE_NO_ECC,
  NM_WAIVE_NO_XID,
  NM_WAIVE_NO_REMAPPING,
  NM_WAIVE_NO_THROTTLE,
  NM_WAIVE_NO_PCIE,
  NM_WAIVE_ECC_OFF,
  NM_WAIVE_EARLIER_ECC,
  NM_WAIVE_PCIE_SLOT,
  NM_WAIVE_PCIE_WIDTH,
  NM_WAIVE_GPU_LOST,
  NM_WAIVE_BELOW_PEAK,
  NM_WAIVE_NVLINK_DOWN,
  NM_WAIVE_PORTS,
  NM_WAIVE_THIN_CUT,
  NM_WAIVABLE_COUNT
} nm_waivable;

// Fails for a waiver that could never match.
int nm_waiver_check(const char *waiver, nm_error *error);

// Adds a finding about a GPU: of this grade, with the waiver that would lift it, or a warning that shows the waiver.
void nm_find_waivable(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const nm_component *gpu, nm_waivable kind,
                      const char *text);

// The same about a host, or where that is NULL about the network.
void nm_find_host_waivable(nm_fleet *fleet, nm_findings *findings, nm_grade grade, const char *host, nm_waivable kind,
                           const char *text);

// Whether an earlier wrong result of a device is forgiven. `identity` is its UUID, HOST:cpu, or with no
// component HOST:net.
bool nm_wrong_result_is_waived(nm_fleet *fleet, const char *identity, const nm_component *component);

// Points out those that have matched nothing, once all else is judged.
void nm_review_waivers(nm_fleet *fleet);
