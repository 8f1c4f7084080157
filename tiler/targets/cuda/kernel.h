// One CUDA kernel and its launch.
#pragma once

#include "tiler/targets/cuda/machine.h"
#include "tiler/targets/walk.h"

typedef struct nt_kernel {
  const nt_plan *plan;
  NT_LIST(const nt_plan *) blocks; // the loops over blocks; the last one is blockIdx.x
  nt_effect *effects;              // of the tile being mapped, by statement number
  nt_accesses entangled;           // those of that tile that may touch an element which it writes
  int shared_bytes;                // the most that is in use at once
  nt_texts notes;
} nt_kernel;

// Defines the kernel and returns its launch.
nt_code *nt_map_kernel(nt_site site, const nt_plan *plan);

// The parts of the walk that differ inside a kernel.
nt_code *nt_kernel_block_loop(nt_site site, const nt_plan *loop, isl_set *tiles, nt_code *body);
nt_code *nt_kernel_tile(nt_site site, const nt_plan *tile);
nt_code *nt_kernel_statement(nt_site site, const nt_statement *statement);
const char *nt_kernel_pragma(nt_site site, const nt_plan *loop);

// The site of one of a thread's points, and the code that runs `body`, made for that site, at each of them.
nt_site nt_kernel_at_point(nt_site site);
nt_code *nt_kernel_each_point(nt_site site, nt_code *body);

// From the instances at a site to their points.
isl_union_map *nt_kernel_points(nt_site site);

// How many points a thread has along an axis, and the counter of the loop over them.
int nt_axis_copies(const nt_axis *axis);
const char *nt_axis_copy_name(const nt_program *program, const nt_axis *axis);

// Whether the loops over a thread's points are unrolled, as registers need.
bool nt_kernel_unrolls(const nt_kernel *kernel);

// In one block.
int nt_kernel_threads(const nt_plan *plan);
