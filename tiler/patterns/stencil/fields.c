// Which field an access touches, and how far from the point. A subscript that is clamped or mirrored at an edge has one
// of a few offsets, which a test chooses. One that wraps round has a single offset, on a periodic axis.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/stencil/lowering.h"
#include "tiler/read/affine.h"

#include <stdlib.h>

enum { MOST_TAPS = 128, LARGE = 4 * NT_MAX_OFFSET * NT_MAX_PERIOD };

// In elements, from the first of the point's block.
typedef struct option {
  int offset;
  nt_expr *test; // NULL for the last
} option;

typedef NT_LIST(option) options;

static isl_pw_aff *plus(nt_job *job, isl_pw_aff *value, isl_pw_aff *step, int steps) {
  return nt_keep(job,
                 isl_pw_aff_add(isl_pw_aff_copy(value),
                                isl_pw_aff_scale_val(isl_pw_aff_copy(step), isl_val_int_from_si(job->isl, steps))));
}

static isl_set *where_it_is(nt_job *job, isl_pw_aff *value, int number) {
  return isl_pw_aff_zero_set(
      isl_pw_aff_add_constant_val(isl_pw_aff_copy(value), isl_val_int_from_si(job->isl, -number)));
}

static bool never(nt_job *job, isl_set *(*compare)(isl_pw_aff *, isl_pw_aff *), isl_pw_aff *a, isl_pw_aff *b) {
  return isl_set_is_empty(nt_keep(job, compare(isl_pw_aff_copy(a), isl_pw_aff_copy(b)))) == isl_bool_true;
}

typedef struct search {
  nt_job *job;
  isl_pw_aff *extent; // NULL if the subscript cannot wrap
  int most;
  bool wraps, failed;
  NT_LIST(int) offsets; // that of the interior comes first
} search;

static isl_stat add_offsets(isl_set *where, isl_aff *value, void *search_) {
  search *s = search_;
  nt_job *job = s->job;
  const bool is_interior = nt_holds_at_sizes_from(where, LARGE);
  isl_pw_aff *piece = nt_keep(job, isl_pw_aff_alloc(where, value));
  static const int turns[] = {0, 1, -1};
  for (int i = 0; i < (s->extent ? 3 : 1); i++) {
    isl_pw_aff *offset = i ? plus(job, piece, s->extent, turns[i]) : piece;
    const long last = nt_largest_value(offset, s->most);
    const long first = -nt_largest_value(nt_keep(job, isl_pw_aff_neg(isl_pw_aff_copy(offset))), s->most);
    if (last > s->most || first < -s->most)
      continue;
    s->wraps |= i > 0;
    for (long next = first; next <= last; next++) {
      NT_PUSH(job, s->offsets, s->offsets.count && is_interior ? s->offsets.at[0] : (int)next);
      s->offsets.at[0] = is_interior ? (int)next : s->offsets.at[0];
    }
    return isl_stat_ok;
  }
  s->failed = true;
  return isl_stat_ok;
}

// Makes an axis periodic, unless it has another period already.
static bool set_period(nt_lowering *lowering, nt_grid_axis axis, isl_pw_aff *extent) {
  if (!lowering->period[axis])
    lowering->period[axis] = extent;
  return never(lowering->job, isl_pw_aff_ne_set, lowering->period[axis], extent);
}

// None if `distance`, from the point's block to the element, is not confined to a few small numbers.
static options options_of(nt_reading *reading, isl_pw_aff *distance, nt_subscript subscript, isl_pw_aff *extent) {
  nt_job *job = reading->lowering->job;
  options found = {0};
  search s = {job, subscript.scale == 1 ? extent : NULL, .most = NT_MAX_OFFSET * subscript.scale};
  int offset;
  if (nt_is_number(distance, s.most, &offset)) {
    NT_PUSH(job, found, (option){offset, NULL});
    return found;
  }
  isl_pw_aff_foreach_piece(distance, add_offsets, &s);
  if (s.failed || (s.wraps && !set_period(reading->lowering, subscript.axis, extent)))
    return found;
  isl_set *left = reading->site->place.instances;
  NT_EACH (const int, next, s.offsets) {
    isl_set *holds = where_it_is(job, distance, *next);
    for (int turn = -1; s.wraps && turn <= 1; turn += 2)
      holds = isl_set_union(holds, where_it_is(job, plus(job, distance, extent, turn), *next));
    if (isl_set_is_disjoint(left, nt_keep(job, holds)) == isl_bool_true)
      continue;
    left = nt_keep(job, isl_set_subtract(isl_set_copy(left), isl_set_copy(holds)));
    const bool is_last = isl_set_is_empty(left) == isl_bool_true;
    const option chosen = {*next, is_last ? NULL : nt_test(reading->lowering->stencil, reading->sweep, holds)};
    NT_PUSH(job, found, chosen);
  }
  return isl_set_is_empty(left) == isl_bool_true ? found : (options){0};
}

// The field's number, or -1 if it is written and may or may not be the same as another.
static int find_field(nt_lowering *lowering, const nt_field *wanted) {
  nt_job *job = lowering->job;
  nt_stencil *stencil = lowering->stencil;
  int siblings = 0;
  NT_EACH (const nt_field, field, stencil->fields) {
    bool same = true, distinct = false;
    if (field->array != wanted->array)
      continue;
    siblings++;
    for (int d = 0; d < field->subscript_count && !distinct; d++) {
      const nt_subscript *a = &field->subscripts[d], *b = &wanted->subscripts[d];
      if (a->fixed && isl_pw_aff_plain_is_equal(a->fixed, b->fixed) == isl_bool_true)
        continue;
      distinct = a->fixed ? never(job, isl_pw_aff_eq_set, a->fixed, b->fixed) : a->phase != b->phase;
      same &= !distinct && (!a->fixed || never(job, isl_pw_aff_ne_set, a->fixed, b->fixed));
    }
    if (same)
      return (int)(field - stencil->fields.at);
    if (!distinct && nt_storage_of(lowering, field->array)->written)
      return -1;
  }
  nt_field field = *wanted;
  field.name = siblings ? nt_format(job, "%d_%s", siblings, field.array->name) : field.array->name;
  NT_PUSH(job, stencil->fields, field);
  return stencil->fields.count - 1;
}

typedef struct target {
  nt_field field;
  options options[NT_MAX_RANK]; // of each subscript that runs along an axis
  nt_tap tap;
} target;

// Chooses among the options of the subscripts from `d` on.
static nt_expr *choose(nt_lowering *lowering, target *t, int d) {
  nt_job *job = lowering->job;
  if (d == t->field.subscript_count) {
    t->tap.field = find_field(lowering, &t->field);
    return t->tap.field < 0 ? NULL : nt_leaf(job, t->field.array->type, t->tap);
  }
  nt_subscript *subscript = &t->field.subscripts[d];
  if (subscript->fixed)
    return choose(lowering, t, d + 1);
  nt_expr *value = NULL;
  for (int i = t->options[d].count - 1; i >= 0; i--) {
    const option *o = &t->options[d].at[i];
    subscript->phase = (o->offset % subscript->scale + subscript->scale) % subscript->scale;
    t->tap.offset[subscript->axis] = (o->offset - subscript->phase) / subscript->scale;
    nt_expr *next = choose(lowering, t, d + 1);
    if (!next)
      return NULL;
    value = value ? nt_choice(job, o->test, next, value) : next;
  }
  return value;
}

static bool involves(isl_pw_aff *value, const char *name) {
  const int position = isl_pw_aff_find_dim_by_name(value, isl_dim_param, name);
  return position >= 0 && isl_pw_aff_involves_dims(value, isl_dim_param, position, 1) != isl_bool_false;
}

// The same function of the sizes alone, defined at all of them; or NULL if there is none.
static isl_pw_aff *in_the_sizes(const nt_reading *reading, isl_pw_aff *subscript) {
  const nt_stencil *stencil = reading->lowering->stencil;
  nt_job *job = stencil->job;
  int number;
  if (nt_is_number(subscript, INT32_MAX, &number))
    return nt_keep(job, isl_pw_aff_val_on_domain(isl_set_universe(isl_space_params_alloc(job->isl, 0)),
                                                 isl_val_int_from_si(job->isl, number)));
  isl_pw_aff *value =
      nt_keep(job, isl_pw_aff_gist(isl_pw_aff_copy(subscript), isl_set_copy(reading->site->place.instances)));
  bool fixed = !involves(value, stencil->time) &&
               isl_set_plain_is_universe(nt_keep(job, isl_pw_aff_domain(isl_pw_aff_copy(value)))) == isl_bool_true;
  for (int axis = 0; axis < NT_AXES; axis++)
    fixed &= !involves(value, stencil->counter[axis]);
  return fixed ? value : NULL;
}

static isl_pw_aff *subscript_at(nt_job *job, isl_pw_multi_aff *element, int d, isl_pw_multi_aff *counters) {
  return nt_keep(job, isl_pw_aff_pullback_pw_multi_aff(isl_pw_aff_coalesce(isl_pw_multi_aff_get_pw_aff(element, d)),
                                                       isl_pw_multi_aff_copy(counters)));
}

static bool add_fixed(const nt_reading *reading, target *t, const nt_access *access, int d) {
  isl_pw_aff *fixed = in_the_sizes(reading, subscript_at(reading->lowering->job, access->index, d, reading->counters));
  t->field.subscripts[t->field.subscript_count++] = (nt_subscript){.fixed = fixed};
  return fixed;
}

// Adds the subscript of `storage` that runs along this dimension of the grid.
static bool add_moving(nt_reading *reading, target *t, const nt_storage *storage, int d, isl_pw_aff *value) {
  const nt_stencil *stencil = reading->lowering->stencil;
  nt_job *job = stencil->job;
  const int dimension = __builtin_popcount(storage->axes & ((1U << d) - 1)), own = t->field.subscript_count++;
  t->field.subscripts[own] = (nt_subscript){.axis = nt_stencil_axis(stencil, dimension), .scale = storage->scale[d]};
  isl_pw_aff *distance = plus(job, value, nt_keep(job, nt_coordinate(stencil, dimension)), -storage->scale[d]);
  t->options[own] = options_of(reading, distance, t->field.subscripts[own], storage->variable->extents.at[d]);
  return t->options[own].count;
}

// A scalar of each point lies where the anchor of its loops does.
static bool find_scalar(nt_reading *reading, target *t, const nt_access *access) {
  const nt_variable *variable = access->variable;
  const nt_anchor anchor = nt_anchor_of_loops(reading->lowering, reading->copy);
  bool found = anchor.storage && variable->dimensions.count + NT_AXES <= NT_MAX_RANK;
  for (int d = variable->extents.count - variable->dimensions.count; found && d < variable->extents.count; d++)
    found = add_fixed(reading, t, access, d);
  for (int d = 0; found && anchor.storage->axes >> d; d++)
    if (anchor.storage->axes >> d & 1)
      found = add_moving(reading, t, anchor.storage, d,
                         subscript_at(reading->lowering->job, anchor.element, d, reading->site->counters));
  return found;
}

// Points must be a constant number of elements apart along X.
static bool find_array(nt_reading *reading, target *t, const nt_access *access, const nt_storage *storage) {
  enum { MOST_COMPONENTS = 32 };
  nt_job *job = reading->lowering->job;
  bool found = true;
  for (int d = 0, extent; found && d < access->variable->extents.count; d++)
    found = storage->axes >> d & 1
                ? add_moving(reading, t, storage, d, subscript_at(job, access->index, d, reading->counters))
                : (storage->axes >> d || nt_is_number(access->variable->extents.at[d], MOST_COMPONENTS, &extent)) &&
                      add_fixed(reading, t, access, d);
  return found;
}

nt_expr *nt_read_field(nt_reading *reading, const nt_access *access) {
  const nt_storage *storage = nt_storage_of(reading->lowering, access->variable);
  target t = {.field = {.array = access->variable, .is_scalar = storage->kind == NT_POINTWISE},
              .tap = {.kind = NT_FIELD_TAP}};
  if (!(t.field.is_scalar ? find_scalar(reading, &t, access) : find_array(reading, &t, access, storage)))
    return NULL;
  int taps = 1;
  for (int d = 0; d < t.field.subscript_count; d++)
    taps *= t.options[d].count ? t.options[d].count : 1;
  return taps <= MOST_TAPS ? choose(reading->lowering, &t, 0) : NULL;
}

int nt_field_last_axis(const nt_field *field) {
  int d = field->subscript_count - 1;
  while (field->subscripts[d].fixed)
    d--;
  return d;
}

bool nt_fields_share_rows(const nt_field *a, const nt_field *b) {
  bool same = a->array == b->array;
  for (int d = 0; same && d < nt_field_last_axis(a); d++)
    same = a->subscripts[d].fixed
               ? isl_pw_aff_plain_is_equal(a->subscripts[d].fixed, b->subscripts[d].fixed) == isl_bool_true
               : a->subscripts[d].phase == b->subscripts[d].phase;
  return same;
}

int nt_field_stride(const nt_field *field) {
  int stride = field->subscripts[nt_field_last_axis(field)].scale;
  for (int d = nt_field_last_axis(field) + 1, extent = 1; d < field->subscript_count; d++) {
    nt_is_number(field->array->extents.at[d], INT32_MAX, &extent);
    stride *= extent;
  }
  return stride;
}
