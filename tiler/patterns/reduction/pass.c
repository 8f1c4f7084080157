// Proves that the points of a pass depend on each other only through totals.
//
// Two accesses that touch one element from different points must both belong to a total. Its updates then differ only
// in their order, which an associative operator allows. If its running value is used too, the pass is a scan: each
// point first works out its contribution alone, and then runs the source's statements on the total of those before it.
#include "tiler/patterns/reduction/reduction.h"

const nt_total *nt_total_of(const nt_phase *pass, const nt_access *access) {
  NT_EACH (const nt_total, total, pass->totals)
    if (nt_accesses_hold(total->accesses, access) || nt_accesses_hold(total->watchers, access))
      return total;
  return NULL;
}

// Whether each point has one element of it to itself.
static bool is_one_element_a_point(nt_job *job, nt_conflicts conflicts, const nt_variable *variable, nt_loops levels) {
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    if ((*conflict)->access[0]->variable == variable &&
        ((*conflict)->apart_in_one_life & levels ||
         !nt_same_element_at(job, (*conflict)->access[0], (*conflict)->access[1], levels)))
      return false;
  const nt_access *first = NULL;
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    if ((*conflict)->access[0]->variable == variable) {
      first = first ? first : (*conflict)->access[0];
      if (!nt_same_element_at(job, first, (*conflict)->access[0], levels))
        return false;
    }
  return true;
}

static void find_privates(const nt_rows *region, nt_phase *pass, nt_conflicts conflicts) {
  nt_job *job = region->scop->job;
  const nt_loops levels = region->rows | pass->columns;
  NT_EACH (nt_variable *const, temporary, region->scop->temporaries)
    if (nt_statements_write(pass->statements, *temporary) &&
        nt_is_local_to(region->scop, pass->statements, *temporary) &&
        ((*temporary)->private_depth >= nt_depth_of_loops(levels) ||
         is_one_element_a_point(job, conflicts, *temporary, levels)))
      NT_PUSH(job, pass->privates, *temporary);
}

// Whether `read` is always the element that the iteration before wrote, in a loop with no gaps; the first reads one
// that none writes.
static bool reads_element_before(nt_job *job, const nt_access *read, int level) {
  const nt_statement *statement = read->statement;
  const bool descends = statement->descending >> level & 1;
  isl_multi_aff *step = isl_multi_aff_identity_on_domain_space(isl_set_get_space(statement->domain));
  step =
      isl_multi_aff_set_at(step, level, isl_aff_add_constant_si(isl_multi_aff_get_at(step, level), descends ? -1 : 1));
  isl_map *all = isl_map_from_domain_and_range(isl_set_copy(statement->domain), isl_set_copy(statement->domain));
  isl_map *next = nt_keep(job, isl_map_intersect(isl_map_from_multi_aff(step), isl_map_copy(all)));
  isl_map *later = nt_pairs_within(all, nt_outer_loops(statement->depth) & ~(1U << level));
  later = (descends ? isl_map_order_gt : isl_map_order_lt)(later, isl_dim_in, level, isl_dim_out, level);
  isl_map *readers = isl_map_reverse(isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(read->index)));
  readers = isl_map_intersect_range(readers, isl_set_copy(statement->domain));
  isl_map *flow = nt_keep(job, isl_map_apply_range(isl_map_copy(statement->write->relation), readers));
  return isl_set_is_equal(nt_keep(job, isl_map_range(later)), nt_keep(job, isl_map_range(isl_map_copy(next)))) ==
             isl_bool_true &&
         isl_map_is_equal(flow, next) == isl_bool_true;
}

static bool add_array_scan(const nt_rows *region, nt_phase *pass, const nt_statement *statement) {
  nt_job *job = region->scop->job;
  if (__builtin_popcount(pass->columns) != 1 || nt_outer_loops(statement->depth) != (region->rows | pass->columns) ||
      isl_map_is_injective(statement->write->relation) != isl_bool_true)
    return false;
  NT_EACH (nt_access *const, read, statement->accesses) {
    if ((*read)->is_write || (*read)->variable != statement->write->variable)
      continue;
    const nt_update update = nt_update_of(job, statement, *read);
    if (update.op && reads_element_before(job, *read, __builtin_ctz(pass->columns))) {
      NT_PUSH(job, pass->totals, (nt_total){*read, update.op, update.replaces_nan, update.running, .in_array = true});
      NT_PUSH(job, pass->totals.at[pass->totals.count - 1].accesses, statement->write);
      return true;
    }
  }
  return false;
}

// Makes a total of a write that meets another point's access. False if it can be none.
static bool add_total(const nt_rows *region, nt_phase *pass, nt_access *write) {
  nt_job *job = region->scop->job;
  if (nt_total_of(pass, write))
    return true;
  if (!nt_element_at(job, write, region->rows))
    return add_array_scan(region, pass, write->statement);
  const nt_update update = nt_update_of(job, write->statement, write);
  int t = 0;
  while (t < pass->totals.count && !nt_same_element_at(job, pass->totals.at[t].element, write, region->rows))
    t++;
  if (t == pass->totals.count)
    NT_PUSH(job, pass->totals, (nt_total){write, .op = update.op});
  nt_total *total = &pass->totals.at[t];
  total->replaces_nan |= update.replaces_nan;
  NT_PUSH(job, total->accesses, write);
  NT_EACH (nt_access *const, running, update.running)
    NT_PUSH(job, total->accesses, *running);
  return update.op && update.op == total->op;
}

// Whether a total's access may meet `other`.
static bool admits(const nt_rows *region, nt_phase *pass, nt_total *total, nt_access *other, bool in_one_point) {
  nt_job *job = region->scop->job;
  if (nt_total_of(pass, other) || total->in_array)
    return nt_total_of(pass, other) == total || (in_one_point && !nt_total_of(pass, other));
  NT_PUSH(job, total->watchers, other);
  return !other->is_write && nt_same_element_at(job, total->element, other, region->rows);
}

static bool find_totals(const nt_rows *region, nt_phase *pass, nt_conflicts conflicts) {
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    for (int side = 0; side < 2; side++) {
      nt_access *access = (nt_access *)(*conflict)->access[side];
      if (access->is_write && nt_apart_in(region, pass, *conflict) & pass->columns && !add_total(region, pass, access))
        return false;
    }
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    for (int side = 0; side < 2; side++) {
      const nt_access *access = (*conflict)->access[side];
      nt_total *total = (nt_total *)nt_total_of(pass, access);
      const bool in_one_point = !(nt_apart_in(region, pass, *conflict) & pass->columns);
      if (total && !admits(region, pass, total, (nt_access *)(*conflict)->access[1 - side], in_one_point))
        return false;
    }
  return true;
}

// A scan's points must be whole iterations of the same loops, so that their order is the source's.
static bool scans_in_source_order(const nt_rows *region, const nt_phase *pass) {
  const int depth = nt_depth_of_loops(pass->columns);
  const nt_statement *first = pass->terms.at[0];
  bool ordered = !(nt_outer_loops(depth) & ~(region->rows | pass->columns));
  NT_EACH (const nt_total, total, pass->totals) {
    const nt_accesses groups[] = {total->accesses, total->watchers};
    for (int g = 0; g < 2 && nt_total_scans(total); g++)
      NT_EACH (nt_access *const, access, groups[g])
        ordered &= (*access)->statement->loop[depth - 1] == first->loop[depth - 1];
  }
  return ordered;
}

static bool gives_terms(const nt_phase *pass, nt_statements terms, const nt_statement *statement, nt_job *job) {
  const nt_total *total = nt_total_of(pass, statement->write);
  const nt_variable *written = statement->write->variable;
  return total ? nt_total_scans(total)
               : nt_variables_hold(pass->privates, written) && nt_statements_using(job, terms, written).count;
}

// The contributions come first, so they can use neither a running value nor what the point itself stores.
static bool find_terms(const nt_rows *region, nt_phase *pass, nt_conflicts conflicts) {
  nt_job *job = region->scop->job;
  for (int before = -1; before < pass->terms.count;) {
    const nt_statements known = pass->terms;
    before = known.count;
    pass->terms = (nt_statements){0};
    NT_EACH (nt_statement *const, statement, pass->statements)
      if (gives_terms(pass, known, *statement, job))
        NT_PUSH(job, pass->terms, *statement);
  }
  const nt_loops levels = region->rows | pass->columns;
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    for (int side = 0; side < 2; side++) {
      const nt_access *read = (*conflict)->access[side];
      const nt_statement *reader = read->statement, *writer = (*conflict)->access[1 - side]->statement;
      const nt_total *total = nt_total_of(pass, read);
      if (read->is_write || nt_statements_find(pass->terms, reader) < 0 ||
          nt_variables_hold(pass->privates, read->variable) || (total && nt_accesses_hold(total->accesses, read)))
        continue;
      if (total || writer->number < reader->number || nt_outer_loops(reader->depth) != levels)
        return false;
    }
  return !pass->terms.count || scans_in_source_order(region, pass);
}

bool nt_analyse_pass(const nt_rows *region, nt_phase *pass) {
  *pass = (nt_phase){pass->statements, .columns = pass->columns};
  const nt_conflicts conflicts = nt_conflicts_among(region->scop, pass->statements);
  find_privates(region, pass, conflicts);
  NT_EACH (nt_statement *const, statement, pass->statements) {
    const nt_variable *written = (*statement)->write->variable;
    if (written->oversized && nt_is_local_to(region->scop, region->statements, written) &&
        !nt_variables_hold(pass->privates, written) && !nt_variables_hold(region->privates, written))
      return false;
  }
  return find_totals(region, pass, conflicts) && find_terms(region, pass, conflicts);
}
