#include "tiler/schedule/partition.h"

#include "tiler/analysis/footprint.h"
#include "tiler/analysis/reductions.h"
#include "tiler/patterns/contraction/schedule.h"
#include "tiler/patterns/matvec/schedule.h"
#include "tiler/patterns/pairs/pairs.h"
#include "tiler/patterns/recurrence/wavefront.h"
#include "tiler/patterns/reduction/lanes.h"
#include "tiler/patterns/stencil/schedule.h"
#include "tiler/read/irregular.h"
#include "tiler/schedule/check.h"
#include "tiler/schedule/classic.h"

// These do more arithmetic than they move data, and so choose first, from all components. The dense ones have the first
// turn, or the others would take the statements around a product for their own.
static const nt_pattern *const dense_patterns[] = {&nt_relaxation_pattern, &nt_lu_pattern,     &nt_substitution_pattern,
                                                   &nt_closure_pattern,    &nt_window_pattern, &nt_contraction_pattern,
                                                   &nt_pairs_pattern,      &nt_table_pattern,  NULL};
static const nt_pattern *const local_patterns[] = {&nt_stencil_pattern, &nt_lines_pattern, &nt_pipeline_pattern, NULL};
static const nt_pattern *const *const blocked_patterns[] = {dense_patterns, local_patterns, NULL};

// These take what is left, from the front. `plain` and `tiled` need the last for sums that have no parallel loop.
static const nt_pattern *const streaming_patterns[] = {&nt_chain_pattern,        &nt_fused_rows_pattern,
                                                       &nt_small_points_pattern, &nt_matvec_pattern,
                                                       &nt_reduction_pattern,    NULL};
static const nt_pattern *const classic_patterns[] = {&nt_reduction_pattern, NULL};
static const nt_pattern *const last_patterns[] = {&nt_batch_pattern, &nt_sequential_points_pattern, NULL};

// No pattern may see an irregular statement, so the offer ends before the first, and earlier ones count as taken.
static nt_offer without_irregular(nt_offer offer) {
  bool *taken = nt_duplicate(offer.scop->job, offer.taken, offer.earlier.count);
  for (int c = 0; c < offer.earlier.count; c++)
    taken[c] |= nt_any_irregular(offer.earlier.at[c]);
  int regular = 0;
  while (regular < offer.components.count && !nt_any_irregular(offer.components.at[regular]))
    regular++;
  offer.components.count = regular;
  offer.taken = taken;
  return offer;
}

static bool offer_to(const nt_pattern *const *patterns, nt_offer offer, nt_part *part) {
  offer = without_irregular(offer);
  for (; *patterns && offer.components.count && !nt_job_failed(offer.scop->job); patterns++) {
    const char *objection = (*patterns)->match(offer, &part->region);
    if (!objection) {
      part->pattern = *patterns;
      return true;
    }
    if (*objection)
      NT_PUSH(offer.scop->job, part->objections,
              nt_format(offer.scop->job, "not %s: %s", (*patterns)->name, objection));
  }
  return false;
}

static bool is_blocked(const nt_pattern *pattern) {
  for (int turn = 0; blocked_patterns[turn]; turn++)
    for (const nt_pattern *const *blocked = blocked_patterns[turn]; *blocked; blocked++)
      if (*blocked == pattern)
        return true;
  return false;
}

// What the parts of a loop's body offer its deepest statements.
typedef struct gains {
  bool blocks, has_lines, reduces, reduces_matrix;
  bool reduces_plane; // one total has the terms of two long loops
} gains;

static void find_gains(const nt_scop *scop, nt_parts parts, gains *found) {
  const int deepest = nt_deepest_statements(scop->job, scop->statements).at[0]->depth;
  NT_EACH (const nt_part, part, parts) {
    const bool is_deepest = nt_deepest_statements(scop->job, part->region.statements).at[0]->depth == deepest;
    const bool reduces = part->pattern && strcmp(part->region.kind, "reduction") == 0;
    found->blocks |= is_deepest && is_blocked(part->pattern);
    found->has_lines |= is_deepest && part->pattern == &nt_lines_pattern;
    found->reduces |= reduces;
    found->reduces_matrix |= reduces && is_deepest && deepest > 1;
    NT_EACH (nt_statement *const, statement, part->region.statements)
      found->reduces_plane |=
          reduces && __builtin_popcount((*statement)->long_loops & ~nt_loops_of_write(*statement)) > 1;
    if (part->loop.body)
      find_gains(part->loop.body, part->body, found);
  }
}

static int sequential_loops(const nt_scop *scop, nt_parts parts) {
  int most = 0;
  NT_EACH (const nt_part, part, parts)
    if (part->loop.body)
      nt_raise(&most, !part->loop.strips.count + sequential_loops(part->loop.body, part->body));
    else if (!part->pattern)
      nt_raise(&most, nt_sequential_depth(scop, part->region.statements));
  return most;
}

static bool peel(nt_offer offer, nt_part *part) {
  const nt_statements statements = offer.components.at[0];
  if (!part->loop.body && nt_share_a_loop(statements, 0)) {
    part->loop = nt_peel_loop(offer.scop, statements);
    part->body = nt_partition(part->loop.body, part->loop.body->statements, offer.options);
  }
  part->region = (nt_region){.statements = statements};
  return part->loop.body;
}

// A sequential loop stays a loop on the host if that gives its body a blocked pattern, a parallel sum of a whole plane,
// or parallel sums where isl's schedule has a deeper nest of sequential loops. Elsewhere isl can tile across it, or
// find wavefronts.
static bool peeling_pays(nt_offer offer, nt_part *part) {
  const nt_scop *scop = offer.scop;
  const nt_statements statements = offer.components.at[0];
  const bool tuned = offer.options->schedule == NT_TUNED;
  const int depth = nt_deepest_statements(scop->job, statements).at[0]->depth;
  if (!nt_share_a_loop(statements, 0) || depth < 2 ||
      !((tuned && depth > 2) || nt_has_long_update(scop->job, statements)) ||
      nt_parallel_levels(scop, statements) & 1 || !peel(offer, part))
    return false;
  gains found = {0};
  find_gains(part->loop.body, part->body, &found);
  // A CPU's threads would meet in every iteration, for lines that they can follow through all of them.
  if (found.has_lines && offer.options->target == NT_OPENMP &&
      nt_parallel_levels(scop, statements) >> (depth - 1) & 1 && nt_suits_lanes(scop->job, statements, depth - 1))
    return false;
  return found.blocks || found.reduces_plane ||
         (found.reduces && sequential_loops(scop, (nt_parts){part, 1}) <
                               nt_sequential_depth(scop, statements) + (tuned && found.reduces_matrix));
}

// With copies for a strip of its parallel loops, a nest of several products can run each as a whole.
static bool strips_pay(nt_offer offer, nt_part *part) {
  const nt_statements all = nt_statements_in(offer.scop, offer.components);
  if (offer.options->schedule != NT_TUNED || !nt_strips_may_help(offer.scop, all))
    return false;
  const nt_statements statements =
      nt_components_bound(offer.scop, all, 0, nt_temporaries_deeper_than(offer.scop, 0)).at[0];
  if (nt_any_irregular(statements) || !nt_strips_may_help(offer.scop, statements) ||
      nt_deepest_statements(offer.scop->job, statements).at[0]->depth < 3)
    return false;
  *part = (nt_part){.region = {.statements = statements},
                    .loop = nt_strip_loops(offer.scop, statements, nt_parallel_levels(offer.scop, statements))};
  if (!part->loop.body)
    return false;
  part->body = nt_partition(part->loop.body, part->loop.body->statements, offer.options);
  gains found = {0};
  find_gains(part->loop.body, part->body, &found);
  return found.blocks;
}

// Whether the deepest statements all have a pattern.
static bool takes_deepest(const nt_scop *scop, nt_parts parts) {
  const int deepest = nt_deepest_statements(scop->job, scop->statements).at[0]->depth;
  NT_EACH (const nt_part, part, parts)
    if (!part->pattern && nt_deepest_statements(scop->job, part->region.statements).at[0]->depth == deepest)
      return false;
  return true;
}

// A sequential loop between parallel ones goes to the host, since the outer ones alone may be too few to fill a GPU.
static bool hoisting_pays(nt_offer offer, nt_part *part) {
  const nt_scop *scop = offer.scop;
  const nt_statements statements = offer.components.at[0];
  if (offer.options->target != NT_CUDA || offer.options->schedule != NT_TUNED || nt_least_depth(statements) < 2 ||
      nt_writes_oversized(statements) || nt_any_irregular(statements) || !(nt_long_loops(statements) >> 2))
    return false;
  const int level = __builtin_ctz(~nt_parallel_levels(scop, statements));
  if (!level || !nt_share_a_loop(statements, level) || !(nt_long_loops(statements) >> (level + 1)) ||
      nt_level_goes_back(nt_level_only(nt_level_top(scop), statements), nt_loop_time(scop->job, statements, level)))
    return false;
  *part = (nt_part){.region = {.statements = statements}, .loop = nt_peel_loop_at(scop, statements, level)};
  part->body = nt_partition(part->loop.body, part->loop.body->statements, offer.options);
  return takes_deepest(part->loop.body, part->body);
}

static bool shares_a_private(const nt_scop *scop, nt_statements a, nt_statements b) {
  NT_EACH (nt_variable *const, temporary, scop->temporaries)
    if ((*temporary)->private_depth > 0 && nt_statements_using(scop->job, a, *temporary).count &&
        nt_statements_using(scop->job, b, *temporary).count)
      return true;
  return false;
}

// The part that runs next. `classic` holds the statements just before it that no pattern took: what goes on with their
// temporaries stays with them if it can, so that isl may fuse the two.
static nt_part next_part(nt_offer offer, nt_statements classic, nt_texts objections) {
  const nt_statements first = offer.components.at[0];
  const bool tuned = offer.options->schedule == NT_TUNED;
  nt_part reshaped, part = {.objections = objections};
  if (strips_pay(offer, &reshaped))
    return reshaped;
  if (offer_to(tuned ? streaming_patterns : classic_patterns, offer, &part)) {
    if (strcmp(part.region.kind, "map") != 0 || nt_writes_oversized(part.region.statements) ||
        !shares_a_private(offer.scop, classic, first))
      return part;
    part.pattern = NULL;
  }
  if (peeling_pays(offer, &part))
    return part;
  if (hoisting_pays(offer, &reshaped))
    return reshaped;
  nt_part unpeeled = {.objections = part.objections};
  if (offer_to(last_patterns, offer, &unpeeled))
    return unpeeled;
  if (nt_writes_oversized(first) && !nt_any_irregular(first) && peel(offer, &part))
    return part;
  unpeeled.region = (nt_region){.statements = first};
  return unpeeled;
}

static nt_components without(nt_job *job, nt_components components, nt_statements taken) {
  nt_components left = {0};
  NT_EACH (const nt_statements, component, components)
    if (nt_statements_find(taken, component->at[0]) < 0)
      NT_PUSH(job, left, *component);
  return left;
}

static bool is_classic(const nt_part *part) {
  return !part->pattern && !part->loop.body;
}

// Adds the parts of neighbouring components that no blocked pattern took. `declined` holds those patterns' objections.
static void add_rest(nt_offer offer, const nt_part *declined, nt_parts *parts) {
  nt_job *job = offer.scop->job;
  const nt_components all = offer.components;
  while (offer.components.count && !nt_job_failed(job)) {
    nt_part *last = parts->count && is_classic(&parts->at[parts->count - 1]) ? &parts->at[parts->count - 1] : NULL;
    int first = 0;
    while (all.at[first].at != offer.components.at[0].at)
      first++;
    nt_texts objections = {0};
    NT_EACH (const char *const, objection, declined[first].objections)
      NT_PUSH(job, objections, *objection);
    const nt_part part = next_part(offer, last ? last->region.statements : (nt_statements){0}, objections);
    offer.components = without(job, offer.components, part.region.statements);
    if (!last || !is_classic(&part)) {
      NT_PUSH(job, *parts, part);
      continue;
    }
    if (nt_deepest_statements(job, part.region.statements).at[0]->depth >
        nt_deepest_statements(job, last->region.statements).at[0]->depth)
      last->objections = part.objections;
    last->region.statements = nt_statements_of_both(offer.scop, last->region.statements, part.region.statements);
  }
}

static nt_offer offer_from(nt_offer all, int first) {
  nt_offer offer = all;
  offer.earlier = (nt_components){all.components.at, first};
  offer.components = (nt_components){all.components.at + first, 0};
  while (first + offer.components.count < all.components.count && !all.taken[first + offer.components.count])
    offer.components.count++;
  return offer;
}

nt_parts nt_partition(const nt_scop *scop, nt_statements statements, const nt_options *options) {
  nt_job *job = scop->job;
  nt_variables oversized = {0};
  NT_EACH (nt_variable *const, temporary, scop->temporaries)
    if ((*temporary)->oversized && (*temporary)->private_depth > 0)
      NT_PUSH(job, oversized, *temporary);
  const nt_components components = nt_components_bound(scop, statements, 0, oversized);
  bool *taken = nt_allocate(job, components.count);
  const nt_offer all = {scop, options, components, .taken = taken};
  nt_part *blocked = nt_allocate(job, components.count * sizeof *blocked); // by the component that each was offered
  for (int turn = 0; blocked_patterns[turn] && options->schedule == NT_TUNED; turn++)
    for (int c = 0; c < components.count; c++) {
      if (taken[c] || !offer_to(blocked_patterns[turn], offer_from(all, c), &blocked[c]))
        continue;
      for (int other = 0; other < components.count; other++)
        taken[other] |= nt_statements_find(blocked[c].region.statements, components.at[other].at[0]) >= 0;
    }
  nt_parts parts = {0};
  for (int c = 0; c < components.count; c++) {
    if (blocked[c].pattern)
      NT_PUSH(job, parts, blocked[c]);
    else if (!taken[c] && (c == 0 || taken[c - 1]))
      add_rest(offer_from(all, c), blocked + c, &parts);
  }
  return parts;
}

void nt_partition_check(const nt_scop *scop, nt_statements statements, nt_parts parts) {
  nt_job *job = scop->job;
  nt_plans nodes = {0};
  NT_EACH (const nt_part, part, parts) {
    const nt_statements own = part->region.statements;
    nt_plan *node = NT_NEW(job, nt_plan, .kind = NT_PLAN_REGION, .statements = own);
    if (part->loop.body) {
      node = part->loop.strips.count > 1
                 ? nt_plan_parallel_loops(job, own, nt_outer_loops(part->loop.strips.count), node)
                 : nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_LOOP, .value = nt_loop_time(job, own, part->loop.level)},
                                node);
      nt_partition_check(part->loop.body, part->loop.body->statements, part->body);
    } else if (part->region.order.plan) {
      nt_order_check(scop, own, &part->region.order);
    }
    NT_PUSH(job, nodes, node);
  }
  nt_plan_check(scop, statements, nt_plan_sequence(job, nodes));
}
