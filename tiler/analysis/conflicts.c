#include "tiler/analysis/conflicts.h"

// Those between two statements, kept in the scop because the search for a region asks again and again.
struct nt_known_conflicts {
  bool found;
  nt_conflicts conflicts;
};

isl_map *nt_pairs_within(isl_map *pairs, nt_loops levels) {
  for (int level = 0; levels >> level; level++)
    if (levels >> level & 1)
      pairs = isl_map_equate(pairs, isl_dim_in, level, isl_dim_out, level);
  return pairs;
}

static nt_loops levels_apart(nt_job *job, isl_map *pairs, int depth) {
  nt_loops apart = 0;
  for (int level = 0; level < depth; level++)
    if (isl_map_is_subset(pairs, nt_keep(job, nt_pairs_within(isl_map_copy(pairs), 1U << level))) != isl_bool_true)
      apart |= 1U << level;
  return apart;
}

static const nt_conflict *conflict_of(nt_job *job, const nt_access *a, const nt_access *b) {
  if (a->variable != b->variable || (!a->is_write && !b->is_write))
    return NULL;
  isl_map *pairs =
      nt_keep(job, isl_map_apply_range(isl_map_copy(a->relation), isl_map_reverse(isl_map_copy(b->relation))));
  if (isl_map_is_empty(pairs) == isl_bool_true)
    return NULL;
  const int depth = a->statement->depth < b->statement->depth ? a->statement->depth : b->statement->depth;
  nt_conflict conflict = {{a, b}, pairs, .apart = levels_apart(job, pairs, depth)};
  const nt_loops lives = nt_outer_loops(a->variable->private_depth);
  conflict.apart_in_one_life = conflict.apart & lives
                                   ? levels_apart(job, nt_keep(job, nt_pairs_within(isl_map_copy(pairs), lives)), depth)
                                   : conflict.apart;
  return nt_duplicate(job, &conflict, sizeof conflict);
}

static nt_conflicts conflicts_between(const nt_scop *scop, const nt_statement *first, const nt_statement *second) {
  nt_job *job = scop->job;
  const int count = scop->statements.count;
  if (!*scop->conflicts)
    *scop->conflicts = nt_allocate(job, (size_t)count * count * sizeof(struct nt_known_conflicts));
  struct nt_known_conflicts *known = *scop->conflicts + (size_t)first->number * count + second->number;
  for (int a = 0; !known->found && a < first->accesses.count; a++)
    for (int b = first == second ? a : 0; b < second->accesses.count; b++) {
      const nt_conflict *conflict = conflict_of(job, first->accesses.at[a], second->accesses.at[b]);
      if (conflict)
        NT_PUSH(job, known->conflicts, conflict);
    }
  known->found = true;
  return known->conflicts;
}

nt_conflicts nt_conflicts_among(const nt_scop *scop, nt_statements statements) {
  nt_conflicts all = {0};
  NT_EACH (nt_statement *const, first, statements)
    NT_EACH (nt_statement *const, second, statements) {
      if ((*first)->number > (*second)->number)
        continue;
      const nt_conflicts between = conflicts_between(scop, *first, *second);
      NT_EACH (const nt_conflict *const, conflict, between)
        NT_PUSH(scop->job, all, *conflict);
    }
  return all;
}

bool nt_statements_conflict(const nt_scop *scop, nt_statements a, nt_statements b) {
  NT_EACH (nt_statement *const, first, a)
    NT_EACH (nt_statement *const, second, b)
      if (((*first)->number < (*second)->number ? conflicts_between(scop, *first, *second)
                                                : conflicts_between(scop, *second, *first))
              .count)
        return true;
  return false;
}
