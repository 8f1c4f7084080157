// What the commands that judge nodes share.
#pragma once

#include "driver/commands/command.h"
#include "driver/fleet/outputs.h"

// Their first options. `baseline` has no limits.
enum { NM_OPTION_GPUS, NM_OPTION_WAIVE, NM_OPTION_LIMITS, NM_JUDGING_OPTIONS };
#define NM_LIMITS_OPTION                                                                                               \
  { "limits", "FILE", "the least rates, as CSV: `nestmark baseline` drafts one" }
#define NM_GPUS_OPTION                                                                                                 \
  { "gpus-per-node", "N", "how many GPUs must be tested (default: all on the PCI bus)" }
#define NM_WAIVE_OPTION                                                                                                \
  { "waive", "[DEVICE:]NAME", "accept a finding that names this waiver; a DEVICE alone forgives its wrong result" }

// Every benchmark that a limit can name. Returns the instruction set, or -1.
int nm_load_all_benchmarks(nm_registry *registry, nm_error *error);

// Sets what the options of all three give.
int nm_parse_expectations(const nm_arguments *arguments, nm_criteria *criteria, nm_error *error);

// Reads the limits too. Free the limits either way.
int nm_parse_criteria(const nm_arguments *arguments, const nm_registry *registry, nm_limits *limits,
                      nm_criteria *criteria, nm_error *error);

// Reads the operands' records, and refuses any with an injected fault. Free the set either way.
int nm_read_evidence(const nm_arguments *arguments, nm_record_set *set, nm_error *error);
