// Where and when the sweeps run. An instance's point is that of the element that it writes, whatever the order and
// direction of its loops.
#include "tiler/analysis/footprint.h"
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/stencil/lowering.h"
#include "tiler/patterns/stencil/text.h"
#include "tiler/read/affine.h"

static isl_val *number(nt_job *job, long value) {
  return isl_val_int_from_si(job->isl, value);
}

isl_pw_aff *nt_coordinate(const nt_stencil *stencil, int dimension) {
  isl_ctx *isl = stencil->job->isl;
  return isl_pw_aff_param_on_domain_id(isl_set_universe(isl_space_params_alloc(isl, 0)),
                                       isl_id_alloc(isl, stencil->counter[nt_stencil_axis(stencil, dimension)], NULL));
}

static bool time_descends(const nt_stencil *stencil) {
  return stencil->iterated && stencil->statements.at[0]->descending >> stencil->time_level & 1;
}

// A time loop with one phase that counts up keeps its counter as the step. Any other step is counted from 0.
static bool counts_steps(const nt_stencil *stencil) {
  return stencil->iterated && stencil->phases == 1 && !time_descends(stencil);
}

static isl_pw_aff *time_of(const nt_stencil *stencil, isl_set *domain) {
  if (!stencil->iterated)
    return isl_pw_aff_val_on_domain(isl_set_universe(isl_set_get_space(domain)), number(stencil->job, 0));
  isl_pw_aff *counter = nt_dimension_of(domain, 0);
  return time_descends(stencil) ? isl_pw_aff_neg(counter) : counter;
}

void nt_lowering_find_steps(nt_lowering *lowering) {
  nt_job *job = lowering->job;
  nt_stencil *stencil = lowering->stencil;
  isl_set *times = isl_set_empty(isl_space_set_alloc(job->isl, 0, 1));
  NT_EACH (const nt_copy, copy, lowering->unrolling.copies) {
    isl_set *own = isl_set_apply(isl_set_copy(copy->domain), isl_map_from_pw_aff(time_of(stencil, copy->domain)));
    times = isl_set_coalesce(isl_set_union(times, own));
  }
  times = nt_keep(job, times);
  const nt_interval all = nt_interval_of(job, times, 0);
  lowering->first_time = all.first;
  lowering->last_time = all.last;
  lowering->runs = nt_sizes_with_points(job, times);
  stencil->runs = nt_text_of_condition(job, lowering->runs, NULL);
  if (counts_steps(stencil)) {
    stencil->time = stencil->statements.at[0]->loop[stencil->time_level]->target->variable->name;
    stencil->first_step = nt_text_of_value(job, all.first, lowering->runs);
    stencil->end_step = nt_text_of_value(job, nt_interval_end(job, all), lowering->runs);
    return;
  }
  const char *count = nt_text_of_value(job, all.count, lowering->runs);
  stencil->time = "nm_time";
  stencil->first_step = "0";
  stencil->end_step = stencil->phases > 1 ? nt_format(job, "nm_ceil_div(%s, %d)", count, stencil->phases) : count;
  stencil->last_phases = nt_format(job, "(int)((%s - 1) %% %d) + 1", nt_text_operand(job, count), stencil->phases);
}

// The points of `domain` at which `value` leaves this remainder, mapped to the quotient.
static isl_map *quotient_map(nt_job *job, __isl_take isl_pw_aff *value, int divisor, int remainder) {
  isl_aff *multiple = isl_aff_read_from_str(job->isl, nt_format(job, "{ [q] -> [%d q + %d] }", divisor, remainder));
  return isl_map_apply_range(isl_map_from_pw_aff(value), isl_map_reverse(isl_map_from_aff(multiple)));
}

// [counters] -> [step], for the instances in one phase.
static isl_map *step_of(const nt_lowering *lowering, isl_set *domain, int phase) {
  const nt_stencil *stencil = lowering->stencil;
  isl_pw_aff *time = time_of(stencil, domain);
  if (!counts_steps(stencil))
    time = isl_pw_aff_sub(time, nt_on_space_of(domain, lowering->first_time));
  return isl_map_intersect_domain(quotient_map(lowering->job, time, stencil->phases, phase), isl_set_copy(domain));
}

static isl_set *steps_with(const nt_lowering *lowering, int phase) {
  nt_job *job = lowering->job;
  const bool descends = time_descends(lowering->stencil);
  isl_set *times = nt_clip(isl_set_universe(isl_space_set_alloc(job->isl, 0, 1)), 0,
                           (nt_interval){.first = lowering->first_time, .last = lowering->last_time});
  return isl_map_range(step_of(lowering, nt_keep(job, descends ? isl_set_neg(times) : times), phase));
}

static isl_pw_multi_aff *element_in(nt_job *job, const nt_copy *copy, const nt_access *access) {
  return nt_keep(job, isl_pw_multi_aff_pullback_multi_aff(isl_pw_multi_aff_copy(access->index),
                                                          isl_multi_aff_copy(copy->counters)));
}

// A write in the same long loops serves best, and otherwise a read.
nt_anchor nt_anchor_of_loops(const nt_lowering *lowering, const nt_copy *copy) {
  nt_job *job = lowering->job;
  const nt_unrolling *unrolling = &lowering->unrolling;
  for (int writes = 1; writes >= 0; writes--)
    NT_EACH (const nt_copy, other, unrolling->copies) {
      if (!nt_loops_left_enclose(unrolling, copy->statement, other->statement) ||
          !nt_loops_left_enclose(unrolling, other->statement, copy->statement))
        continue;
      NT_EACH (nt_access *const, access, other->statement->accesses) {
        const nt_storage *storage = nt_storage_of(lowering, (*access)->variable);
        isl_multi_aff *element = storage->kind == NT_GRID && (*access)->is_write == writes
                                     ? nt_only_piece(job, element_in(job, other, *access))
                                     : NULL;
        if (element)
          return (nt_anchor){storage, nt_keep(job, isl_pw_multi_aff_from_multi_aff(isl_multi_aff_copy(element)))};
      }
    }
  return (nt_anchor){0};
}

// A grid's write, a record's first read of a grid, or else what the copy's loops have.
static nt_anchor anchor_of(const nt_lowering *lowering, const nt_copy *copy) {
  const nt_statement *statement = copy->statement;
  const bool records = nt_makes_record(lowering, statement);
  NT_EACH (nt_access *const, access, statement->accesses) {
    const nt_storage *storage = nt_storage_of(lowering, (*access)->variable);
    if (storage->kind == NT_GRID && (records || (*access)->is_write))
      return (nt_anchor){storage, element_in(lowering->job, copy, *access)};
  }
  return nt_anchor_of_loops(lowering, copy);
}

// Sets the site's counters and instances.
static void invert(const nt_stencil *stencil, nt_site *site) {
  nt_job *job = stencil->job;
  isl_map *named = isl_map_reverse(isl_map_copy(site->where));
  const int coordinates = isl_map_dim(named, isl_dim_in);
  for (int d = 0; d < coordinates; d++) {
    const char *name = d ? stencil->counter[nt_stencil_axis(stencil, d - 1)] : stencil->time;
    named = isl_map_set_dim_id(named, isl_dim_in, d, isl_id_alloc(job->isl, name, NULL));
  }
  isl_set *instance =
      nt_keep(job, isl_map_range(isl_map_move_dims(named, isl_dim_param, 0, isl_dim_in, 0, coordinates)));
  site->place.instances = nt_sizes_with_points(job, instance);
  site->counters = nt_keep(job, isl_set_lexmin_pw_multi_aff(isl_set_copy(instance)));
}

const nt_site *nt_site_of_scalar(nt_lowering *lowering, const nt_copy *copy, int phase) {
  nt_site *site =
      NT_NEW(lowering->job, nt_site, .where = nt_keep(lowering->job, step_of(lowering, copy->domain, phase)));
  if (isl_map_is_empty(site->where) != isl_bool_false)
    return NULL;
  invert(lowering->stencil, site);
  return site;
}

// NULL unless the instances write the same box of points in every step, each point once.
static const nt_site *site_at(nt_lowering *lowering, isl_map *where, int phase) {
  nt_job *job = lowering->job;
  const nt_stencil *stencil = lowering->stencil;
  NT_EACH (nt_site *const, known, lowering->sites)
    if ((*known)->phase == phase && isl_map_plain_is_equal((*known)->where, where) == isl_bool_true)
      return *known;
  nt_site *site = NT_NEW(job, nt_site, .where = where, .phase = phase);
  nt_place *place = &site->place;
  isl_set *range = nt_keep(job, isl_map_range(isl_map_copy(where)));
  place->points = nt_keep(job, isl_set_coalesce(isl_set_project_out(isl_set_copy(range), isl_dim_set, 0, 1)));
  isl_set *always = nt_keep(job, isl_set_flat_product(steps_with(lowering, phase), isl_set_copy(place->points)));
  if (isl_map_is_injective(where) != isl_bool_true || isl_set_is_subset(always, range) != isl_bool_true ||
      !nt_fills_box(job, place->points, place->sides))
    return NULL;
  isl_set *exists = nt_sizes_with_points(job, place->points);
  nt_texts begins = {0}, ends = {0};
  for (int d = 0; d < stencil->rank; d++) {
    NT_PUSH(job, begins, nt_text_of_value(job, place->sides[d].first, exists));
    NT_PUSH(job, ends, nt_text_of_value(job, nt_interval_end(job, place->sides[d]), exists));
    place->thin |= nt_largest_value(place->sides[d].count, NT_SHORT_LOOP) <= NT_SHORT_LOOP;
  }
  place->region = nt_stencil_text_of_region(stencil, nt_text_of_condition(job, exists, lowering->runs), begins, ends);
  invert(stencil, site);
  NT_PUSH(job, lowering->sites, site);
  return site;
}

// What is no box may be made of a few, as the frame around one is.
static bool add_boxes(nt_lowering *lowering, isl_map *where, int phase, nt_sites *sites) {
  enum { MOST_BOXES = 12 };
  nt_job *job = lowering->job;
  if (isl_map_is_empty(where) == isl_bool_true)
    return true;
  const nt_site *site = site_at(lowering, where, phase);
  if (site) {
    NT_PUSH(job, *sites, site);
    return true;
  }
  if (isl_map_is_injective(where) != isl_bool_true)
    return false;
  isl_basic_map_list *parts = isl_map_get_basic_map_list(nt_keep(job, isl_map_make_disjoint(isl_map_copy(where))));
  const int count = isl_basic_map_list_size(parts);
  bool boxes = count > 1 && count <= MOST_BOXES;
  for (int i = 0; boxes && i < count; i++) {
    site = site_at(lowering, nt_keep(job, isl_map_from_basic_map(isl_basic_map_list_get_at(parts, i))), phase);
    NT_PUSH(job, *sites, site);
    boxes = site;
  }
  isl_basic_map_list_free(parts);
  return boxes;
}

// Adds a coordinate to `where` for each axis from this dimension on, once for each place in a point's block.
static bool add_phases(nt_lowering *lowering, nt_anchor anchor, int dimension, isl_map *where, int phase,
                       nt_sites *sites) {
  nt_job *job = lowering->job;
  if (!(anchor.storage->axes >> dimension))
    return add_boxes(lowering, nt_keep(job, isl_map_coalesce(isl_map_detect_equalities(isl_map_copy(where)))), phase,
                     sites);
  if (!(anchor.storage->axes >> dimension & 1))
    return add_phases(lowering, anchor, dimension + 1, where, phase, sites);
  const int scale = anchor.storage->scale[dimension];
  for (int remainder = 0; remainder < scale; remainder++) {
    isl_map *point = quotient_map(job, isl_pw_multi_aff_get_pw_aff(anchor.element, dimension), scale, remainder);
    if (!add_phases(lowering, anchor, dimension + 1,
                    nt_keep(job, isl_map_flat_range_product(isl_map_copy(where), point)), phase, sites))
      return false;
  }
  return true;
}

// A condition may guard the access that lends a copy its points, so they could lie outside the grid.
static bool stays_on_grid(const nt_lowering *lowering, const nt_copy *copy, nt_anchor anchor) {
  nt_job *job = lowering->job;
  isl_set *elements = isl_set_copy(nt_variable_elements(job, (nt_variable *)anchor.storage->variable));
  isl_set *inside = nt_keep(job, isl_set_preimage_pw_multi_aff(elements, isl_pw_multi_aff_copy(anchor.element)));
  isl_set *valid = isl_set_copy(lowering->stencil->scop->valid_sizes);
  return isl_set_is_subset(nt_keep(job, isl_set_intersect_params(isl_set_copy(copy->domain), valid)), inside) ==
         isl_bool_true;
}

const char *nt_lowering_find_sites(nt_lowering *lowering, const nt_copy *copy, int phase, nt_sites *sites) {
  nt_job *job = lowering->job;
  const nt_access *write = copy->statement->write;
  const nt_storage *storage = nt_storage_of(lowering, write->variable);
  const nt_anchor anchor = anchor_of(lowering, copy);
  if (!anchor.storage || (storage->kind != NT_GRID && !stays_on_grid(lowering, copy, anchor)))
    return nt_format(job, "the loops of %s do not run over a grid", copy->statement->name);
  if (!add_phases(lowering, anchor, 0, nt_keep(job, step_of(lowering, copy->domain, phase)), phase, sites))
    return nt_format(job, "%s does not write the same box of elements, each once, in every step",
                     copy->statement->name);
  return NULL;
}
