// What the commands that judge nodes share.
#pragma once

#include "driver/commands/command.h"
#include "driver/fleet/outputs.h"

// Their first options. `baseline` has no limits.
enum {
  NM_OPTION_GPUS,
  NM_OPTION_CORES,
  NM_OPTION_MEMORY,
  NM_OPTION_PORTS,
  NM_OPTION_WAIVE,
  NM_OPTION_LIMITS,
  NM_JUDGING_OPTIONS
};
#define NM_LIMITS_OPTION                                                                                               \
  { "limits", "FILE", "the least rates, as CSV: `nestmark baseline` drafts one" }
#define NM_EXPECTATION_OPTIONS                                                                                         \
  [NM_OPTION_GPUS] = {"gpus-per-node", "N", "how many GPUs must be tested (default: all on the PCI bus)"},             \
  [NM_OPTION_CORES] = {"expect-cores", "N", "how many cores each node must have"},                                     \
  [NM_OPTION_MEMORY] = {"expect-memory", "SIZE", "how much memory each node must have, such as 512G"},                 \
  [NM_OPTION_PORTS] = {"expect-ports", "N", "how many InfiniBand or RoCE ports must be active on each node"},          \
  [NM_OPTION_WAIVE] = {"waive", "[DEVICE:]NAME",                                                                       \
                       "accept a finding that names this waiver; a DEVICE alone forgives its wrong result"}

// Every benchmark that a limit can name. Returns the instruction set, or -1.
int nm_load_all_benchmarks(nm_registry *registry, nm_error *error);

// Sets what the options of all three give.
int nm_parse_expectations(const nm_arguments *arguments, nm_criteria *criteria, nm_error *error);

// Reads the limits too. Free the limits either way.
int nm_parse_criteria(const nm_arguments *arguments, const nm_registry *registry, nm_limits *limits,
                      nm_criteria *criteria, nm_error *error);

// Reads the operands' records, and refuses any with an injected fault. Free the set either way.
int nm_read_evidence(const nm_arguments *arguments, nm_record_set *set, nm_error *error);
