// A region is a time loop, or as much of one as the other statements in it allow; or a pipeline of loop nests.
#include "tiler/patterns/stencil/schedule.h"

#include "tiler/analysis/conflicts.h"
#include "tiler/analysis/footprint.h"
#include "tiler/analysis/subscripts.h"
#include "tiler/patterns/stencil/pipeline.h"
#include "tiler/read/affine.h"

static bool share_loop(nt_statements statements, int level) {
  NT_EACH (nt_statement *const, statement, statements)
    if ((*statement)->depth <= level || (*statement)->loop[level] != statements.at[0]->loop[level])
      return false;
  return true;
}

// How many of the components, from the first on, are in its outermost loop.
static int count_in_loop(nt_components components) {
  int count = 0;
  while (count < components.count && share_loop(components.at[count], 0) &&
         components.at[count].at[0]->loop[0] == components.at[0].at[0]->loop[0])
    count++;
  return count;
}

static bool reads_written_neighbours(const nt_stencil *stencil) {
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps)
      if (!sweep->place->thin && nt_tap_is_off_centre(tap) && stencil->fields.at[tap->field].written &&
          !stencil->fields.at[tap->field].is_scalar)
        return true;
  return false;
}

// Whether a sweep reads one field at enough points for that alone to repay a tile.
static bool shares_reads(const nt_stencil *stencil) {
  enum { LEAST_TAPS = 4 };
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps) {
      int same = 0;
      NT_EACH (const nt_tap, other, sweep->taps)
        same += tap->field >= 0 && other->field == tap->field;
      if (same >= LEAST_TAPS && !sweep->place->thin)
        return true;
    }
  return false;
}

// Whether a coarser stage makes an earlier one write its result place by place, or read with a long stride.
static bool splits_rows(const nt_stencil *stencil) {
  NT_EACH (const nt_sweep, sweep, stencil->sweeps)
    NT_EACH (const nt_tap, tap, sweep->taps) {
      const nt_field *field = tap->field < 0 ? NULL : &stencil->fields.at[tap->field];
      const int scale = field ? field->subscripts[nt_field_last_axis(field)].scale : 1;
      if (scale > 2 || (scale > 1 && field->written && !field->local && !field->carried))
        return true;
    }
  return false;
}

// On the CPU, a scalar that several sweeps read may get an element for each point.
static bool has_too_many_scalars(const nt_stencil *stencil) {
  int scalar_bytes = 0, array_bytes = 0;
  NT_EACH (const nt_field, field, stencil->fields)
    if (field->written || field->loaded)
      *(field->is_scalar ? &scalar_bytes : &array_bytes) += field->array->type->bytes;
  return scalar_bytes > NT_SMALL_FACTOR * array_bytes;
}

// Where a halo would take up most of a tile, shorter pipelines are faster.
static const char *check_gain(const nt_stencil *stencil, nt_target target) {
  const double least_yield = 0.55;
  const bool has_stages = reads_written_neighbours(stencil);
  if (!has_stages && (stencil->iterated || !shares_reads(stencil)))
    return "no statement reads the neighbours of what another writes";
  if (target != NT_CUDA && has_too_many_scalars(stencil))
    return "its scalars would need too much scratch memory";
  if (target != NT_CUDA)
    return !stencil->iterated && splits_rows(stencil) ? "a CPU's vectors would have to skip elements" : NULL;
  const nt_tile_shape shape = nt_choose_tile_shape(stencil);
  return !shape.pipeline.steps || (shape.pipeline.steps == 1 && has_stages && shape.yield < least_yield)
             ? "a GPU's registers cannot hold a step"
             : NULL;
}

// Whether they share a scalar of each point with other statements, which would then have to pass through memory.
static bool splits_a_point(const nt_scop *scop, nt_statements statements) {
  NT_EACH (nt_variable *const, temporary, scop->temporaries) {
    const nt_statements users = nt_statements_using(scop->job, statements, *temporary);
    NT_EACH (nt_statement *const, user, users)
      if ((*user)->long_loops && !((*user)->long_loops & ~nt_outer_loops((*temporary)->private_depth)) &&
          !nt_is_local_to(scop, statements, *temporary))
        return true;
  }
  return false;
}

static const char *try_components(nt_offer offer, nt_components components, int time_level, nt_region *region,
                                  const nt_statement **culprit) {
  const nt_statements statements = nt_statements_in(offer.scop, components);
  *culprit = NULL;
  if (splits_a_point(offer.scop, statements))
    return "";
  nt_stencil *stencil = NT_NEW(offer.scop->job, nt_stencil, 0);
  const char *objection = nt_stencil_match(offer.scop, statements, time_level, stencil);
  *culprit = stencil->culprit;
  if (objection || (objection = check_gain(stencil, offer.options->target)))
    return objection;
  *region = (nt_region){"stencil", statements, .match = stencil};
  return NULL;
}

// Whether a short loop moves it along a long side of its array, or it has several pieces, as at an edge.
static bool slides(nt_job *job, const nt_access *access) {
  const nt_statement *statement = access->statement;
  bool found = isl_pw_multi_aff_n_piece(access->index) > 1;
  for (int d = 0; d < access->variable->extents.count; d++) {
    isl_pw_aff *subscript = nt_keep(job, isl_pw_multi_aff_get_pw_aff(access->index, d));
    for (int level = 0; level < statement->depth && !found; level++)
      found = !(statement->long_loops >> level & 1) &&
              isl_pw_aff_involves_dims(subscript, isl_dim_in, level, 1) == isl_bool_true &&
              nt_largest_value(access->variable->extents.at[d], NT_SHORT_LOOP) > NT_SHORT_LOOP;
  }
  return found;
}

// Whether a subscript that a loop moves differs from the other's by a constant.
static bool are_neighbours(nt_job *job, const nt_access *a, const nt_access *b) {
  isl_multi_aff *first = nt_only_piece(job, a->index), *second = nt_only_piece(job, b->index);
  bool found = false;
  for (int d = 0; first && second && d < a->variable->extents.count && !found; d++) {
    isl_aff *subscript = isl_multi_aff_get_at(first, d);
    const bool moves = isl_aff_is_cst(subscript) == isl_bool_false;
    isl_pw_aff *distance = nt_keep(
        job, isl_pw_aff_sub(isl_pw_aff_from_aff(isl_multi_aff_get_at(second, d)), isl_pw_aff_from_aff(subscript)));
    int offset;
    found =
        moves && isl_pw_aff_is_cst(distance) == isl_bool_true && nt_is_number(distance, INT32_MAX, &offset) && offset;
  }
  return found;
}

// A quick test, before the work of a match.
static bool may_have_halo(nt_job *job, nt_statements statements) {
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, a, (*statement)->accesses) {
      if (!(*statement)->long_loops || !(*a)->variable->dimensions.count || (*a)->is_write)
        continue;
      if (slides(job, *a))
        return true;
      NT_EACH (nt_access *const, b, (*statement)->accesses)
        if ((*a)->variable->extents.count == (*b)->variable->extents.count && are_neighbours(job, *a, *b))
          return true;
    }
  return false;
}

// Whether the iterations of the loop at this level rewrite an array that a long loop inside runs over.
static bool may_count_steps(nt_job *job, nt_statements statements, int level) {
  NT_EACH (nt_statement *const, statement, statements) {
    const nt_access *write = (*statement)->write;
    const int inner = (*statement)->depth - level - 1;
    if (!((*statement)->long_loops >> (level + 1)) || write->variable->private_depth > level ||
        isl_pw_multi_aff_involves_dims(write->index, isl_dim_in, level + 1, inner) != isl_bool_true)
      continue;
    isl_multi_aff *element = nt_linear_subscripts(job, write);
    if (!element || isl_multi_aff_involves_dims(element, isl_dim_in, level, 1) == isl_bool_false)
      return true;
  }
  return false;
}

// The time loop may stand in others, which then run over independent grids.
static const char *match_time_loop(nt_offer offer, nt_region *region) {
  nt_job *job = offer.scop->job;
  const char *objection = "";
  const nt_statement *culprit;
  for (int count = count_in_loop(offer.components); count && objection; count = count > 1) {
    const nt_components components = {offer.components.at, count};
    const nt_statements statements = nt_statements_in(offer.scop, components);
    int level = 0;
    while (share_loop(statements, level) && !may_count_steps(job, statements, level))
      level++;
    if (share_loop(statements, level) && may_have_halo(job, statements))
      objection = try_components(offer, components, level, region, &culprit);
  }
  return objection;
}

static bool share_an_array(nt_job *job, nt_statements a, nt_statements b) {
  NT_EACH (nt_statement *const, statement, a)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*access)->variable->dimensions.count && nt_statements_using(job, b, (*access)->variable).count)
        return true;
  return false;
}

// The components of the first one's innermost long loop. No pipeline ends among those.
static int count_in_nest(nt_components components) {
  const nt_statement *first = components.at[0].at[0];
  const int level = first->long_loops ? 31 - __builtin_clz(first->long_loops) : -1;
  int count = 1;
  while (level >= 0 && count < components.count && components.at[count].at[0]->loop[level] == first->loop[level])
    count++;
  return count;
}

// Takes as many nests as it can, while each has an array in common with those before it.
static const char *match_pipeline(nt_offer offer, nt_region *region) {
  enum { MOST_NESTS = 24 };
  nt_job *job = offer.scop->job;
  int ends[MOST_NESTS], nests = 0, first_halo = MOST_NESTS;
  nt_statements before = {0};
  for (int end = 0; end < offer.components.count && nests < MOST_NESTS;) {
    nt_components nest = {offer.components.at + end, offer.components.count - end};
    nest.count = count_in_nest(nest);
    const nt_statements own = nt_statements_in(offer.scop, nest);
    const bool has_loops = nt_long_loops(own);
    if (nests ? has_loops && !share_an_array(job, own, before) && !may_have_halo(job, own) : !has_loops)
      break;
    if (nests < first_halo && may_have_halo(job, own))
      first_halo = nests;
    before = nt_statements_of_both(offer.scop, before, own);
    ends[nests++] = end += nest.count;
  }
  const char *objection = "";
  while (nests > first_halo && objection && !nt_job_failed(job)) {
    const nt_statement *culprit;
    objection = try_components(offer, (nt_components){offer.components.at, ends[--nests]}, -1, region, &culprit);
    while (culprit && nests > 0 &&
           nt_statements_find(nt_statements_in(offer.scop, (nt_components){offer.components.at, ends[nests - 1]}),
                              culprit) >= 0)
      nests--;
  }
  return objection;
}

static const char *match_stencil(nt_offer offer, nt_region *region) {
  const char *in_time = match_time_loop(offer, region);
  const char *in_stages = in_time ? match_pipeline(offer, region) : NULL;
  return in_stages && *in_time ? in_time : in_stages;
}

static void write_stencil(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_stencil *stencil = region->match;
  nt_program_note(program, "%s is %d sweep%s over %d dimension%s%s", stencil->iterated ? "each step" : "the pipeline",
                  stencil->sweeps.count, stencil->sweeps.count == 1 ? "" : "s", stencil->rank,
                  stencil->rank == 1 ? "" : "s", nt_stencil_is_periodic(stencil) ? ", with periodic edges" : "");
  nt_code *loop = nt_code_block(job, true);
  nt_code_add(job, loop,
              (program->options.target == NT_CUDA ? nt_stencil_for_cuda : nt_stencil_for_openmp)(program, stencil));
  nt_code_add(job, program->body, nt_code_if(job, stencil->runs, loop, NULL));
}

const nt_pattern nt_stencil_pattern = {"stencil", match_stencil, write_stencil};
