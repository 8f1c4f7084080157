#include "tiler/analysis/dependences.h"

#include "tiler/analysis/conflicts.h"
#include "tiler/analysis/footprint.h"
#include "tiler/read/affine.h"

#include <isl/flow.h>

// From the accesses in `sources` to the later ones in `sinks` that touch the same element with no write in between.
static isl_union_flow *last_accesses(const nt_scop *scop, isl_union_map *sources, isl_union_map *writes,
                                     isl_union_map *sinks) {
  isl_union_access_info *info = isl_union_access_info_from_sink(isl_union_map_copy(sinks));
  if (sources == writes) {
    info = isl_union_access_info_set_must_source(info, isl_union_map_copy(writes));
  } else {
    info = isl_union_access_info_set_may_source(info, isl_union_map_copy(sources));
    info = isl_union_access_info_set_kill(info, isl_union_map_copy(writes));
  }
  return isl_union_access_info_compute_flow(isl_union_access_info_set_schedule(info, isl_schedule_copy(scop->order)));
}

static isl_union_map *dependences_of(nt_job *job, __isl_take isl_union_flow *flow) {
  isl_union_map *dependences = isl_union_flow_get_may_dependence(flow);
  isl_union_flow_free(flow);
  return nt_keep(job, isl_union_map_coalesce(dependences));
}

isl_union_map *nt_flow_between(const nt_scop *scop, isl_union_map *writes, isl_union_map *reads,
                               isl_union_map **unwritten) {
  isl_union_flow *flow = last_accesses(scop, writes, writes, reads);
  if (unwritten)
    *unwritten = nt_keep(scop->job, isl_union_flow_get_may_no_source(flow));
  return dependences_of(scop->job, flow);
}

static void unite(nt_job *job, isl_union_map **sum, isl_union_map *part) {
  *sum = nt_keep(job, isl_union_map_union(isl_union_map_copy(*sum), isl_union_map_copy(part)));
}

bool nt_is_wide(const nt_statement *statement) {
  enum { FEW_ACCESSES = 12 };
  return statement && statement->accesses.count > FEW_ACCESSES;
}

// A statement's reads, in convex pieces. Those of a wide stencil are merged, and a box makes one piece. The others stay
// apart: the scheduler takes their dependences as they are, and the faces of merged ones can cost it seconds.
static nt_maps read_pieces(nt_job *job, const nt_statement *statement) {
  nt_maps single = {0};
  for (int a = 0; !statement->accesses.at[a]->is_write; a++)
    NT_PUSH(job, single, statement->accesses.at[a]->relation);
  if (!nt_is_wide(statement))
    return single;
  isl_union_map *reads = isl_union_map_empty_ctx(job->isl);
  for (int a = 0; a < single.count; a++)
    reads = isl_union_map_add_map(reads, isl_map_copy(single.at[a]));
  const nt_maps arrays = nt_maps_of(job, nt_keep(job, isl_union_map_coalesce(reads)));
  nt_maps pieces = {0};
  for (int a = 0; a < arrays.count; a++) {
    isl_basic_map_list *list = isl_map_get_basic_map_list(arrays.at[a]);
    for (int i = 0; i < isl_basic_map_list_size(list); i++)
      NT_PUSH(job, pieces, nt_keep(job, isl_map_from_basic_map(isl_basic_map_list_get_at(list, i))));
    isl_basic_map_list_free(list);
  }
  return pieces;
}

// Piece number `place` of each statement that has so many.
static isl_union_map *reads_at(const nt_scop *scop, const nt_maps *pieces, int place) {
  isl_union_map *reads = isl_union_map_empty_ctx(scop->job->isl);
  for (int s = 0; s < scop->statements.count; s++)
    if (place < pieces[s].count)
      reads = isl_union_map_add_map(reads, isl_map_copy(pieces[s].at[place]));
  return nt_keep(scop->job, reads);
}

void nt_find_dependences(nt_scop *scop) {
  nt_job *job = scop->job;
  isl_union_map *writes = nt_scop_accesses(scop, NULL, true), *reads, *unwritten;
  scop->flow = scop->anti = scop->live_in = nt_keep(job, isl_union_map_empty_ctx(job->isl));
  scop->conflicts = nt_allocate(job, sizeof(struct nt_known_conflicts *));
  scop->output = nt_flow_between(scop, writes, writes, NULL);
  nt_maps *pieces = nt_allocate(job, scop->statements.count * sizeof *pieces);
  for (int s = 0; s < scop->statements.count; s++) {
    nt_find_long_loops(job, scop->statements.at[s]);
    pieces[s] = read_pieces(job, scop->statements.at[s]);
  }
  // isl's work grows much faster than the number of one statement's pieces that it is given at once.
  for (int place = 0; isl_union_map_n_map(reads = reads_at(scop, pieces, place)) > 0; place++) {
    unite(job, &scop->flow, nt_flow_between(scop, writes, reads, &unwritten));
    unite(job, &scop->live_in, unwritten);
    unite(job, &scop->anti, dependences_of(job, last_accesses(scop, reads, writes, writes)));
  }
  isl_union_map *all = isl_union_map_union(isl_union_map_copy(scop->anti), isl_union_map_copy(scop->output));
  scop->dependences = nt_keep(job, isl_union_map_coalesce(isl_union_map_union(all, isl_union_map_copy(scop->flow))));
}

isl_set *nt_distances(isl_map *dependence, int depth) {
  isl_map *outer = isl_map_copy(dependence);
  outer = isl_map_project_out(outer, isl_dim_in, depth, isl_map_dim(dependence, isl_dim_in) - depth);
  outer = isl_map_project_out(outer, isl_dim_out, depth, isl_map_dim(dependence, isl_dim_out) - depth);
  outer = isl_map_reset_tuple_id(isl_map_reset_tuple_id(outer, isl_dim_in), isl_dim_out);
  return isl_set_coalesce(isl_set_project_out_all_params(isl_map_deltas(outer)));
}

isl_union_set *nt_domain_of(nt_job *job, nt_statements statements) {
  isl_union_set *domain = isl_union_set_empty_ctx(job->isl);
  for (int s = 0; s < statements.count; s++)
    domain = isl_union_set_add_set(domain, isl_set_copy(statements.at[s]->domain));
  return nt_keep(job, domain);
}

isl_union_map *nt_dependences_between(nt_job *job, isl_union_map *dependences, nt_statements from, nt_statements to) {
  isl_union_set *sources = isl_union_set_universe(isl_union_set_copy(nt_domain_of(job, from)));
  isl_union_set *sinks = isl_union_set_universe(isl_union_set_copy(nt_domain_of(job, to)));
  isl_union_map *leaving = isl_union_map_intersect_domain(isl_union_map_copy(dependences), sources);
  return nt_keep(job, isl_union_map_intersect_range(leaving, sinks));
}

nt_maps nt_maps_of(nt_job *job, isl_union_map *relation) {
  nt_maps maps = {0};
  isl_map_list *list = isl_union_map_get_map_list(relation);
  for (int i = 0; i < isl_map_list_size(list); i++) {
    isl_map *map = nt_keep(job, isl_map_list_get_at(list, i));
    if (isl_map_is_empty(map) == isl_bool_false)
      NT_PUSH(job, maps, map);
  }
  isl_map_list_free(list);
  return maps;
}

int nt_statements_find(nt_statements statements, const nt_statement *statement) {
  for (int s = 0; s < statements.count; s++)
    if (statements.at[s] == statement)
      return s;
  return -1;
}

nt_statements nt_deepest_statements(nt_job *job, nt_statements statements) {
  nt_statements deepest = {0};
  for (int s = 0; s < statements.count; s++) {
    if (deepest.count && statements.at[s]->depth > deepest.at[0]->depth)
      deepest.count = 0;
    if (!deepest.count || statements.at[s]->depth == deepest.at[0]->depth)
      NT_PUSH(job, deepest, statements.at[s]);
  }
  return deepest;
}

// Element [a * count + b] says whether a chain of dependences leads from statement a to statement b.
static const bool *reachability(nt_job *job, nt_statements statements, isl_union_map *dependences) {
  const int n = statements.count;
  bool *reaches = nt_allocate(job, (size_t)n * n);
  const nt_maps maps = nt_maps_of(job, nt_dependences_between(job, dependences, statements, statements));
  for (int i = 0; i < maps.count; i++) {
    const int from = nt_statements_find(statements, nt_statement_of(maps.at[i], isl_dim_in));
    const int to = nt_statements_find(statements, nt_statement_of(maps.at[i], isl_dim_out));
    if (from >= 0 && to >= 0)
      reaches[from * n + to] = true;
  }
  for (int via = 0; via < n; via++)
    for (int a = 0; a < n; a++)
      for (int b = 0; reaches[a * n + via] && b < n; b++)
        reaches[a * n + b] |= reaches[via * n + b];
  return reaches;
}

nt_components nt_find_components(nt_job *job, nt_statements statements, isl_union_map *dependences) {
  const int n = statements.count;
  const bool *reaches = reachability(job, statements, dependences);
  bool *placed = nt_allocate(job, n);
  nt_components components = {0};
  for (int s = 0; s < n; s++) {
    bool ready = !placed[s];
    for (int other = 0; other < n; other++)
      ready &= placed[other] || !reaches[other * n + s] || reaches[s * n + other];
    if (!ready)
      continue;
    nt_statements component = {0};
    for (int other = 0; other < n; other++)
      if (other == s || (reaches[other * n + s] && reaches[s * n + other])) {
        NT_PUSH(job, component, statements.at[other]);
        placed[other] = true;
      }
    NT_PUSH(job, components, component);
    s = -1; // earlier statements may have been waiting for these
  }
  return components;
}

nt_statements nt_statements_in(const nt_scop *scop, nt_components components) {
  nt_statements found = {0};
  NT_EACH (nt_statement *const, statement, scop->statements)
    NT_EACH (const nt_statements, component, components)
      if (nt_statements_find(*component, *statement) >= 0)
        NT_PUSH(scop->job, found, *statement);
  return found;
}

nt_statements nt_statements_of_both(const nt_scop *scop, nt_statements a, nt_statements b) {
  nt_statements both = {0};
  NT_EACH (nt_statement *const, statement, scop->statements)
    if (nt_statements_find(a, *statement) >= 0 || nt_statements_find(b, *statement) >= 0)
      NT_PUSH(scop->job, both, *statement);
  return both;
}

int nt_least_depth(nt_statements statements) {
  int least = NT_MAX_DEPTH;
  NT_EACH (nt_statement *const, statement, statements)
    least = (*statement)->depth < least ? (*statement)->depth : least;
  return least;
}

nt_variables nt_temporaries_deeper_than(const nt_scop *scop, int depth) {
  nt_variables deeper = {0};
  NT_EACH (nt_variable *const, temporary, scop->temporaries)
    if ((*temporary)->private_depth > depth)
      NT_PUSH(scop->job, deeper, *temporary);
  return deeper;
}

bool nt_variables_hold(nt_variables variables, const nt_variable *variable) {
  NT_EACH (nt_variable *const, held, variables)
    if (*held == variable)
      return true;
  return false;
}

nt_components nt_components_bound(const nt_scop *scop, nt_statements statements, nt_loops within, nt_variables bound) {
  nt_job *job = scop->job;
  isl_union_map *edges = isl_union_map_empty_ctx(job->isl);
  const nt_maps dependences = nt_maps_of(job, nt_dependences_between(job, scop->dependences, statements, statements));
  NT_EACH (isl_map *const, dependence, dependences)
    edges = isl_union_map_add_map(edges, nt_pairs_within(isl_map_copy(*dependence), within));
  NT_EACH (nt_variable *const, variable, bound) {
    const nt_statements users = nt_statements_using(job, statements, *variable);
    for (int s = 0; s < users.count; s++) {
      isl_set *from = isl_set_universe(isl_set_get_space(users.at[s]->domain));
      isl_set *to = isl_set_universe(isl_set_get_space(users.at[(s + 1) % users.count]->domain));
      edges = isl_union_map_add_map(edges, isl_map_from_domain_and_range(from, to));
    }
  }
  return nt_find_components(job, statements, nt_keep(job, edges));
}

bool nt_is_local_to(const nt_scop *scop, nt_statements statements, const nt_variable *variable) {
  return variable->role == NT_TEMPORARY && variable->private_depth >= 0 &&
         nt_statements_using(scop->job, statements, variable).count ==
             nt_statements_using(scop->job, scop->statements, variable).count;
}

static isl_union_pw_aff *counter_of(nt_job *job, nt_statements statements, int level, bool in_time) {
  isl_union_pw_aff *value = isl_union_pw_aff_empty_ctx(job->isl);
  NT_EACH (nt_statement *const, statement, statements) {
    isl_pw_aff *own = nt_dimension_of((*statement)->domain, level);
    value = isl_union_pw_aff_add_pw_aff(value,
                                        in_time && (*statement)->descending >> level & 1 ? isl_pw_aff_neg(own) : own);
  }
  return nt_keep(job, value);
}

isl_union_pw_aff *nt_loop_counter(nt_job *job, nt_statements statements, int level) {
  return counter_of(job, statements, level, false);
}

isl_union_pw_aff *nt_loop_time(nt_job *job, nt_statements statements, int level) {
  return counter_of(job, statements, level, true);
}

bool nt_share_a_loop(nt_statements statements, int level) {
  bool shared = nt_least_depth(statements) > level;
  NT_EACH (nt_statement *const, statement, statements)
    shared &= (*statement)->loop[level] == statements.at[0]->loop[level];
  return shared;
}
