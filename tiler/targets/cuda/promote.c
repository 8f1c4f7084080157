// Chooses what to promote, and allocates shared memory. Buffers live as long as the scope that declares them, so
// their lives nest and a stack wastes nothing: scopes that follow each other share its bytes.
#include "tiler/targets/cuda/promote.h"

#include "tiler/analysis/reductions.h"

#include <isl/fixed_box.h>

typedef struct group {
  nt_accesses accesses; // to one array
  isl_set *elements;
  bool written, measured;
  isl_set *box; // once measured: one that holds the elements, or NULL if none could fit
  int64_t volume;
} group;

typedef NT_LIST(group) groups;

const nt_buffer *nt_buffer_for(nt_site site, const nt_access *access) {
  const nt_buffer *buffer = site.buffers;
  while (buffer && !nt_accesses_hold(buffer->accesses, access))
    buffer = buffer->outer;
  return buffer;
}

isl_set *nt_footprint(nt_site site, nt_accesses accesses, bool reads, bool writes) {
  isl_set *elements = isl_set_empty(isl_space_range(isl_map_get_space(accesses.at[0]->relation)));
  for (int a = 0; a < accesses.count; a++) {
    const nt_access *access = accesses.at[a];
    if (!(access->is_write ? writes : reads))
      continue;
    isl_set *instances = isl_union_set_extract_set(site.instances, isl_set_get_space(access->statement->domain));
    elements = isl_set_union(elements, isl_set_apply(instances, isl_map_copy(access->relation)));
  }
  return nt_keep(site.program->job, elements);
}

// The smallest box of constant size that holds the elements wherever the tile is. Returns its volume, or 0 if there
// is none that could fit.
static int64_t find_box(nt_job *job, isl_set *elements, nt_buffer *buffer) {
  isl_fixed_box *box = isl_set_get_simple_fixed_box_hull(nt_hull(job, elements));
  int64_t volume = isl_fixed_box_is_valid(box) == isl_bool_true;
  isl_multi_val *sizes = isl_fixed_box_get_size(box);
  buffer->origin = nt_keep(job, isl_fixed_box_get_offset(box));
  const int rank = isl_multi_val_size(sizes);
  for (int d = 0; d < rank && volume; d++) {
    isl_val *size = isl_multi_val_get_at(sizes, d);
    const int extent = isl_val_cmp_si(size, NT_GPU_SHARED_BYTES) <= 0 ? (int)isl_val_get_num_si(size) : 0;
    isl_val_free(size);
    NT_PUSH(job, buffer->extents, extent);
    volume *= d == rank - 1 && extent ? nt_padded_row(extent, rank) : extent;
    volume = volume <= NT_GPU_SHARED_BYTES ? volume : 0;
  }
  isl_multi_val_free(sizes);
  isl_fixed_box_free(box);
  return volume;
}

static int64_t volume_of(nt_job *job, group *g) {
  if (g->measured)
    return g->volume;
  nt_buffer buffer = {0};
  g->measured = true;
  g->volume = find_box(job, g->elements, &buffer);
  if (!g->volume)
    return 0;
  isl_set *offsets = isl_set_universe(isl_set_get_space(g->elements));
  for (int d = 0; d < buffer.extents.count; d++)
    offsets = isl_set_upper_bound_si(isl_set_lower_bound_si(offsets, isl_dim_set, d, 0), isl_dim_set, d,
                                     buffer.extents.at[d] - 1);
  g->box = nt_keep(job, isl_set_sum(offsets, isl_set_from_multi_aff(isl_multi_aff_copy(buffer.origin))));
  return g->volume;
}

// Accesses must share a copy where one writes what the other touches, and had better where one box is no larger than
// two. Returns whether `other` has become part of `g`.
static bool absorb(nt_job *job, group *g, group *other) {
  if (g->accesses.at[0]->variable != other->accesses.at[0]->variable)
    return false;
  group both = {g->accesses, nt_keep(job, isl_set_union(isl_set_copy(g->elements), isl_set_copy(other->elements))),
                .written = g->written || other->written};
  if (both.written) {
    if (isl_set_is_disjoint(g->elements, other->elements) == isl_bool_true)
      return false;
  } else if (other->box && isl_set_is_subset(g->elements, other->box) == isl_bool_true) {
    // So it is for most reads of a wide stencil, and finding a box takes far longer.
    both.measured = true;
    both.box = other->box;
    both.volume = other->volume;
  } else if (!volume_of(job, other) || !volume_of(job, g) || !volume_of(job, &both) ||
             both.volume > g->volume + other->volume) {
    return false;
  }
  for (int a = 0; a < other->accesses.count; a++)
    NT_PUSH(job, both.accesses, other->accesses.at[a]);
  *g = both;
  return true;
}

static void add_to_groups(nt_site site, groups *all, nt_access *access) {
  nt_job *job = site.program->job;
  group joined = {.written = access->is_write};
  NT_PUSH(job, joined.accesses, access);
  joined.elements = nt_footprint(site, joined.accesses, true, true);
  if (isl_set_is_empty(joined.elements))
    return;
  for (int i = 0; i < all->count; i++) {
    if (!absorb(job, &joined, &all->at[i]))
      continue;
    memmove(all->at + i, all->at + i + 1, (size_t)(--all->count - i) * sizeof joined);
    i = -1; // the larger group may now meet one that was passed
  }
  NT_PUSH(job, *all, joined);
}

static groups find_groups(nt_site site, const nt_plan *plan) {
  groups all = {0};
  const nt_statements statements = nt_plan_statements(site.program->job, plan);
  for (int s = 0; s < statements.count; s++)
    for (int a = 0; a < statements.at[s]->accesses.count; a++)
      add_to_groups(site, &all, statements.at[s]->accesses.at[a]);
  return all;
}

// Whether each point of the tile has one element, and each element one point.
static bool fits_registers(nt_site site, const group *g) {
  isl_union_map *touched = isl_union_map_empty_ctx(site.program->job->isl);
  for (int a = 0; a < g->accesses.count; a++)
    touched = isl_union_map_add_map(touched, isl_map_copy(g->accesses.at[a]->relation));
  touched = nt_keep(site.program->job, isl_union_map_apply_domain(touched, isl_union_map_copy(nt_kernel_points(site))));
  return nt_kernel_unrolls(site.kernel) && isl_union_map_is_bijective(touched) == isl_bool_true;
}

static bool moves_with_stage(const nt_plan *stage, isl_multi_aff *origin) {
  for (int i = 0; i < stage->axes.count; i++) {
    const int parameter = isl_multi_aff_find_dim_by_name(origin, isl_dim_param, stage->axes.at[i].tiles->name);
    if (parameter >= 0 && isl_multi_aff_involves_dims(origin, isl_dim_param, parameter, 1) == isl_bool_true)
      return true;
  }
  return false;
}

// Shared memory pays where threads exchange values, where a stage's loop reads on through an array, and where
// neighbouring threads would read far apart. The cache serves a plain map just as well.
static bool pays_to_share(nt_site site, const nt_plan *plan, const group *g) {
  const nt_plan *kernel = site.kernel->plan;
  if (kernel->threads_exchange)
    return true;
  bool strided = false, only_read = true;
  for (int a = 0; a < g->accesses.count; a++) {
    strided |= nt_accesses_hold(kernel->strided, g->accesses.at[a]);
    only_read &= !nt_accesses_hold(site.kernel->entangled, g->accesses.at[a]);
  }
  return only_read && (plan->kind == NT_PLAN_STAGE || (strided && !nt_plan_has_loop(plan)));
}

static const char *buffer_name(nt_site site, const nt_variable *array, const char *memory) {
  nt_job *job = site.program->job;
  int namesakes = 0;
  for (const nt_buffer *other = site.buffers; other; other = other->outer)
    namesakes += other->accesses.at[0]->variable == array;
  const char *name = nt_format(job, "%s_%s", array->name, memory);
  return nt_free_name(site.program->scop, namesakes ? nt_format(job, "%s%d", name, namesakes + 1) : name);
}

// NULL if the group stays in global memory.
static nt_buffer *choose_buffer(nt_site site, const nt_plan *plan, const group *g) {
  nt_job *job = site.program->job;
  const nt_variable *array = g->accesses.at[0]->variable;
  const int top = site.buffers ? site.buffers->end : 0;
  nt_buffer *buffer = NT_NEW(job, nt_buffer, .outer = site.buffers, .accesses = g->accesses, .begin = top, .end = top);
  for (int a = 0; a < g->accesses.count; a++)
    if (g->accesses.at[a]->is_irregular || nt_buffer_for(site, g->accesses.at[a]))
      return NULL;
  if (plan->kind == NT_PLAN_TILE && g->written && fits_registers(site, g)) {
    buffer->name = buffer_name(site, array, "private");
    return buffer;
  }
  if (!array->extents.count || !pays_to_share(site, plan, g))
    return NULL;
  const int64_t bytes = find_box(job, g->elements, buffer) * array->type->bytes;
  buffer->begin = (top + NT_GPU_COPY_BYTES - 1) / NT_GPU_COPY_BYTES * NT_GPU_COPY_BYTES;
  if (!bytes || buffer->begin + bytes > NT_GPU_SHARED_BYTES ||
      (plan->kind == NT_PLAN_STAGE && !moves_with_stage(plan, buffer->origin)))
    return NULL;
  buffer->shared = true;
  buffer->end = buffer->begin + (int)bytes;
  buffer->name = buffer_name(site, array, "shared");
  if (buffer->end > site.kernel->shared_bytes)
    site.kernel->shared_bytes = buffer->end;
  return buffer;
}

static void note_buffer(nt_site site, const nt_buffer *buffer) {
  nt_job *job = site.program->job;
  nt_texts extents = {0};
  for (int d = 0; d < buffer->extents.count; d++)
    NT_PUSH(job, extents, nt_format(job, "%d", buffer->extents.at[d]));
  const char *where = buffer->shared ? nt_format(job, "%s elements, padded, in bytes [%d, %d)",
                                                 nt_join(job, extents, " x "), buffer->begin, buffer->end)
                                     : "registers";
  NT_PUSH(job, site.kernel->notes,
          nt_format(job, "%s tile: %s: %s", site.in_full_tile ? "full" : "any", buffer->name, where));
}

nt_code *nt_promote(nt_site site, const nt_plan *plan) {
  nt_job *job = site.program->job;
  const groups all = site.kernel->plan->promotes ? find_groups(site, plan) : (groups){0};
  if (plan->kind == NT_PLAN_TILE) {
    site.kernel->entangled = (nt_accesses){0};
    for (int i = 0; i < all.count; i++)
      for (int a = 0; all.at[i].written && a < all.at[i].accesses.count; a++)
        NT_PUSH(job, site.kernel->entangled, all.at[i].accesses.at[a]);
  }
  nt_code *code = nt_code_block(job, false), *stores = nt_code_block(job, false);
  for (int i = 0; i < all.count && !nt_job_failed(job); i++) {
    nt_buffer *buffer = choose_buffer(site, plan, &all.at[i]);
    if (!buffer || nt_job_failed(job))
      continue;
    note_buffer(site, buffer);
    site.buffers = buffer;
    code->scoped = true;
    nt_code_add(job, code, nt_buffer_load(site, buffer));
    if (all.at[i].written)
      nt_code_add(job, stores, nt_buffer_store(site, buffer));
  }
  nt_code_add(job, code, nt_map(site, plan->children.at[0]));
  nt_code_add(job, code, stores);
  return code;
}
