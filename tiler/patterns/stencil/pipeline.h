// How a GPU's block carries several steps in registers while it streams along Z, one layer of points per iteration.
//
// Each sweep of each step makes a new version of its field. A version lags so many layers behind the iteration that all
// it reads has been made, and it is kept until its last reader has passed.
#pragma once

#include "tiler/patterns/stencil/stencil.h"
#include "tiler/targets/cuda/machine.h"

// What a sweep reads of one layer of one field.
typedef struct nt_slice {
  int field, layer;
  int before[NT_AXES], after[NT_AXES]; // how far it reaches along Y and X
  bool corners;                        // some tap is off both of those axes
} nt_slice;

static inline bool nt_slice_is_wide(const nt_slice *slice) {
  return slice->before[NT_Y] || slice->after[NT_Y] || slice->before[NT_X] || slice->after[NT_X];
}

typedef NT_LIST(nt_slice) nt_slices;
nt_slices nt_slices_of(nt_job *job, const nt_sweep *sweep);

// Its index in the list, or -1.
int nt_slice_find(nt_slices slices, const nt_tap *tap);

// Whether, outside its region, it has to pass on the previous version of its field.
bool nt_sweep_passes_on(const nt_stencil *stencil, const nt_sweep *sweep);

typedef struct nt_version {
  int field;                           // -1 for a total
  int step, sweep;                     // that make it; the sweep is -1 for a version that is loaded
  int *sources;                        // the version of each field that the sweep sees
  int wide_depth;                      // of those layers in which neighbours are read
  int lag, depth;                      // in layers
  int before[NT_AXES], after[NT_AXES]; // how far around the block's own points it must be right
} nt_version;

bool nt_version_has_halo(const nt_version *version);

// Fields that are read, or written, together. Where there are several they fill the rows of an array, in this order.
typedef NT_LIST(int) nt_members;
typedef NT_LIST(nt_members) nt_streams;

typedef struct nt_pipeline {
  int steps;
  NT_LIST(nt_version) versions;        // the loaded ones come first, in the order of the fields
  int *results;                        // the last version of each field
  int before[NT_AXES], after[NT_AXES]; // the overlap of neighbouring blocks
  int lag;                             // of the last result
  nt_streams inputs, outputs;
  int shared_rows; // that a warp shows to its neighbours at once
} nt_pipeline;

// Completes a pipeline that has only its steps.
void nt_pipeline_build(const nt_stencil *stencil, nt_pipeline *pipeline);

// Tiles read their neighbours' points of such a field, so a pass cannot update it in place.
bool nt_field_is_copied(const nt_stencil *stencil, const nt_pipeline *pipeline, int field);

// streams.c: sets the inputs and outputs, once the halos are known.
void nt_pipeline_find_streams(const nt_stencil *stencil, nt_pipeline *pipeline);

// The lag with which an output is stored.
int nt_output_lag(const nt_pipeline *pipeline, nt_members output);

// A thread may have all the registers that it can address, so a multiprocessor holds this many warps.
enum { NT_RESIDENT_WARPS = NT_GPU_REGISTERS / NT_GPU_THREAD_REGISTERS / NT_GPU_WARP };

// A pipeline and the tile that runs it.
typedef struct nt_tile_shape {
  nt_pipeline pipeline;
  int warps, cells[NT_AXES];  // a thread has so many cells along Y and X
  int ahead;                  // the iterations from a layer's fetch to its use
  int abreast;                // of the warps, along X; the others lie along Y
  bool planes;                // halos are in shared memory, and threads have none
  int resident;               // blocks on a multiprocessor
  int group;                  // the iterations that are unrolled
  double yield;               // the share of a tile that is not halo
  double iteration_cost;      // for a thread, in operations
  double edge_iteration_cost; // the same at a boundary
} nt_tile_shape;

static inline int nt_tile_height(const nt_tile_shape *shape) {
  return shape->warps / shape->abreast * shape->cells[NT_Y];
}

static inline int nt_tile_width(const nt_tile_shape *shape) {
  return shape->abreast * NT_GPU_WARP * shape->cells[NT_X];
}

// Whether the field is read through planes in shared memory.
bool nt_tile_shares_planes(const nt_tile_shape *shape, int field);

// The one that promises the most speed; its pipeline has no steps if the registers cannot hold even one.
nt_tile_shape nt_choose_tile_shape(const nt_stencil *stencil);

// Of a step in which each sweep goes through memory on its own.
typedef struct nt_plain_cost {
  int launches, point_bytes;
} nt_plain_cost;

nt_plain_cost nt_stencil_plain_cost(const nt_stencil *stencil);
