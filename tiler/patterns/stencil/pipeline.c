#include "tiler/patterns/stencil/pipeline.h"

int nt_slice_find(nt_slices slices, const nt_tap *tap) {
  for (int i = 0; i < slices.count; i++)
    if (slices.at[i].field == tap->field && slices.at[i].layer == tap->offset[NT_Z])
      return i;
  return -1;
}

nt_slices nt_slices_of(nt_job *job, const nt_sweep *sweep) {
  nt_slices slices = {0};
  NT_EACH (const nt_tap, tap, sweep->taps) {
    if (tap->field < 0)
      continue;
    if (nt_slice_find(slices, tap) < 0)
      NT_PUSH(job, slices, (nt_slice){.field = tap->field, .layer = tap->offset[NT_Z]});
    nt_slice *slice = &slices.at[nt_slice_find(slices, tap)];
    for (int axis = NT_Y; axis < NT_AXES; axis++) {
      nt_raise(&slice->before[axis], -tap->offset[axis]);
      nt_raise(&slice->after[axis], tap->offset[axis]);
    }
    slice->corners |= tap->offset[NT_Y] && tap->offset[NT_X];
  }
  return slices;
}

bool nt_sweep_passes_on(const nt_stencil *stencil, const nt_sweep *sweep) {
  bool passes = sweep->field >= 0 && stencil->fields.at[sweep->field].loaded;
  for (const nt_sweep *earlier = stencil->sweeps.at; earlier < sweep; earlier++)
    passes |= sweep->field >= 0 && earlier->field == sweep->field;
  return passes;
}

static nt_slices reads_of(const nt_stencil *stencil, const nt_version *version) {
  const nt_sweep *sweep = &stencil->sweeps.at[version->sweep];
  nt_slices slices = nt_slices_of(stencil->job, sweep);
  if (nt_sweep_passes_on(stencil, sweep))
    NT_PUSH(stencil->job, slices, (nt_slice){.field = version->field});
  return slices;
}

// Each sweep runs as early as it can.
static void add_versions(const nt_stencil *stencil, nt_pipeline *p) {
  nt_job *job = stencil->job;
  const size_t bytes = stencil->fields.count * sizeof(int);
  p->results = nt_allocate(job, bytes);
  for (int f = 0; f < stencil->fields.count; f++) {
    NT_PUSH(job, p->versions, (nt_version){.field = f, .sweep = -1, .depth = 1});
    p->results[f] = f;
  }
  for (int step = 0; step < p->steps; step++)
    for (int s = 0; s < stencil->sweeps.count; s++) {
      nt_version version = {stencil->sweeps.at[s].field, step, s, nt_duplicate(job, p->results, bytes), .depth = 1};
      const nt_slices reads = reads_of(stencil, &version);
      NT_EACH (const nt_slice, read, reads)
        nt_raise(&version.lag, p->versions.at[version.sources[read->field]].lag + read->layer);
      if (version.field >= 0)
        p->results[version.field] = p->versions.count;
      nt_raise(&p->lag, version.lag);
      NT_PUSH(job, p->versions, version);
    }
}

// A load, or a sweep that only sets a boundary, gains nothing by running early: its result would wait in registers.
static void delay(const nt_stencil *stencil, nt_pipeline *p) {
  int *latest = nt_allocate(stencil->job, p->versions.count * sizeof(int));
  for (int v = 0; v < p->versions.count; v++) {
    const nt_version *version = &p->versions.at[v];
    const bool is_result = version->field < 0 || (version->sweep >= 0 && p->results[version->field] == v &&
                                                  !stencil->fields.at[version->field].local);
    latest[v] = is_result ? version->lag : p->lag;
  }
  for (int v = p->versions.count - 1; v >= 0; v--) {
    nt_version *version = &p->versions.at[v];
    const nt_slices reads = version->sweep < 0 ? (nt_slices){0} : reads_of(stencil, version);
    if (!reads.count || (reads.count == 1 && nt_sweep_passes_on(stencil, &stencil->sweeps.at[version->sweep])))
      version->lag = latest[v];
    NT_EACH (const nt_slice, read, reads)
      if (latest[version->sources[read->field]] > version->lag - read->layer)
        latest[version->sources[read->field]] = version->lag - read->layer;
  }
}

// Goes from the results back to the loads.
static void find_needs(const nt_stencil *stencil, nt_pipeline *p) {
  for (int v = p->versions.count - 1; v >= stencil->fields.count; v--) {
    const nt_version *user = &p->versions.at[v];
    const nt_slices reads = reads_of(stencil, user);
    NT_EACH (const nt_slice, read, reads) {
      nt_version *source = &p->versions.at[user->sources[read->field]];
      nt_raise(&source->depth, user->lag - read->layer - source->lag + 1);
      if (nt_slice_is_wide(read))
        nt_raise(&source->wide_depth, user->lag - read->layer - source->lag + 1);
      nt_raise(&p->shared_rows, read->before[NT_Y] + read->after[NT_Y]);
      for (int axis = 0; axis < NT_AXES; axis++) {
        nt_raise(&source->before[axis], user->before[axis] + (axis == NT_Z ? -read->layer : read->before[axis]));
        nt_raise(&source->after[axis], user->after[axis] + (axis == NT_Z ? read->layer : read->after[axis]));
        nt_raise(&p->before[axis], source->before[axis]);
        nt_raise(&p->after[axis], source->after[axis]);
      }
    }
  }
}

void nt_pipeline_build(const nt_stencil *stencil, nt_pipeline *pipeline) {
  add_versions(stencil, pipeline);
  delay(stencil, pipeline);
  find_needs(stencil, pipeline);
  nt_pipeline_find_streams(stencil, pipeline);
}

bool nt_version_has_halo(const nt_version *version) {
  bool has = false;
  for (int axis = 0; axis < NT_AXES; axis++)
    has |= version->before[axis] || version->after[axis];
  return has;
}
