// Divides statements into regions, each with the pattern that suits it.
#pragma once

#include "tiler/normalise/peel.h"
#include "tiler/patterns/pattern.h"

typedef struct nt_part nt_part;
typedef NT_LIST(nt_part) nt_parts;

// A pattern's region; a sequential loop around further parts; or, with neither, statements for the classic schedules.
struct nt_part {
  nt_region region;
  const nt_pattern *pattern;
  nt_peeled_loop loop;
  nt_parts body;
  nt_texts objections; // of the patterns that declined
};

// The parts, in the order in which they run. The statements must be whole components, in the source's order.
nt_parts nt_partition(const nt_scop *scop, nt_statements statements, const nt_options *options);

// Fails the job unless the parts keep the source's results.
void nt_partition_check(const nt_scop *scop, nt_statements statements, nt_parts parts);
