// Which fields a GPU's tile reads and writes together. One that skips elements would waste most of each access, and
// memory has to read a sector that is written in part.
#include "tiler/patterns/stencil/pipeline.h"
#include "tiler/read/affine.h"

enum { MOST_MEMBERS = 16 };

bool nt_field_is_copied(const nt_stencil *stencil, const nt_pipeline *pipeline, int field) {
  return stencil->fields.at[field].carried && nt_version_has_halo(&pipeline->versions.at[field]);
}

// Its place among the elements from one point to the next; -1 if the sizes decide that.
static int member_number(const nt_field *field) {
  int number = field->subscripts[nt_field_last_axis(field)].phase;
  for (int d = nt_field_last_axis(field) + 1, extent, subscript; d < field->subscript_count; d++) {
    if (!nt_is_number(field->array->extents.at[d], MOST_MEMBERS, &extent) ||
        !nt_is_number(field->subscripts[d].fixed, extent - 1, &subscript) || subscript < 0)
      return -1;
    number = number * extent + subscript;
  }
  return number;
}

static bool is_output(const nt_field *field) {
  return field->written && !field->local;
}

// Members are treated alike. Of a field that is written but not carried only the boundary is read, and that on its own.
static bool can_join(const nt_stencil *stencil, const nt_pipeline *p, int leader, int f, bool writes) {
  const nt_field *a = &stencil->fields.at[leader], *b = &stencil->fields.at[f];
  return nt_fields_share_rows(a, b) && a->written == b->written && a->carried == b->carried &&
         nt_field_is_copied(stencil, p, leader) == nt_field_is_copied(stencil, p, f) &&
         (writes ? is_output(b) : b->loaded && (b->carried || !b->written));
}

// All the members, or else the field alone.
static nt_members members_with(const nt_stencil *stencil, const nt_pipeline *p, int field, bool writes) {
  const int stride = nt_field_stride(&stencil->fields.at[field]);
  nt_members members = {nt_allocate(stencil->job, stride * sizeof(int)), 0};
  for (int f = 0; stride > 1 && stride <= MOST_MEMBERS && f < stencil->fields.count; f++) {
    const int number = can_join(stencil, p, field, f, writes) ? member_number(&stencil->fields.at[f]) : -1;
    if (number >= 0) {
      members.at[number] = f;
      members.count++;
    }
  }
  bool has_field = false;
  for (int m = 0; members.count == stride && m < stride; m++)
    has_field |= members.at[m] == field;
  return has_field ? members : (nt_members){nt_duplicate(stencil->job, &field, sizeof field), 1};
}

int nt_output_lag(const nt_pipeline *pipeline, nt_members output) {
  int lag = 0;
  NT_EACH (const int, field, output)
    nt_raise(&lag, pipeline->versions.at[pipeline->results[*field]].lag);
  return lag;
}

// All members arrive when the first is wanted.
static void add_input(const nt_stencil *stencil, nt_pipeline *p, nt_members input) {
  int lag = p->lag;
  NT_EACH (const int, field, input)
    lag = p->versions.at[*field].lag < lag ? p->versions.at[*field].lag : lag;
  NT_EACH (const int, field, input) {
    p->versions.at[*field].depth += p->versions.at[*field].lag - lag;
    p->versions.at[*field].lag = lag;
  }
  NT_PUSH(stencil->job, p->inputs, input);
}

// All members wait for the last.
static void add_output(const nt_stencil *stencil, nt_pipeline *p, nt_members output) {
  NT_EACH (const int, field, output) {
    nt_version *result = &p->versions.at[p->results[*field]];
    nt_raise(&result->depth, nt_output_lag(p, output) - result->lag + 1);
  }
  NT_PUSH(stencil->job, p->outputs, output);
}

void nt_pipeline_find_streams(const nt_stencil *stencil, nt_pipeline *pipeline) {
  for (int f = 0; f < stencil->fields.count; f++)
    for (int writes = 0; writes < 2; writes++) {
      if (!(writes ? is_output(&stencil->fields.at[f]) : stencil->fields.at[f].loaded))
        continue;
      const nt_members members = members_with(stencil, pipeline, f, writes);
      if (members.at[0] == f)
        (writes ? add_output : add_input)(stencil, pipeline, members);
    }
}
