// A local scalar that names a part of a sweep's value, as in `double flux = ...`, is replaced by that part.
#include "tiler/analysis/dependences.h"
#include "tiler/patterns/stencil/stencil.h"

typedef struct inlining {
  const nt_stencil *stencil;
  const nt_statement *sweep;
  int nodes;
  const char *objection;
} inlining;

bool nt_stencil_sets_scalar(const nt_statement *statement) {
  return !statement->write->variable->dimensions.count;
}

// Whether each instance of `reader` follows one of `setter` in the same iteration of all the setter's loops.
static bool always_precedes(nt_job *job, const nt_statement *setter, const nt_statement *reader) {
  if (setter->number >= reader->number || setter->loop[setter->depth - 1] != reader->loop[setter->depth - 1])
    return false;
  isl_set *iterations =
      isl_set_project_out(isl_set_copy(reader->domain), isl_dim_set, setter->depth, reader->depth - setter->depth);
  iterations = nt_keep(job, isl_set_set_tuple_id(iterations, isl_set_get_tuple_id(setter->domain)));
  return isl_set_is_subset(iterations, setter->domain) == isl_bool_true;
}

// Whether the setter's reads may wait for the sweep: within a step, nothing up to it overwrites them, except the very
// instance that uses the scalar.
static bool can_wait(const nt_stencil *stencil, const nt_statement *setter, const nt_statement *sweep) {
  nt_job *job = stencil->job;
  for (int s = 0; s < stencil->sweeps.count; s++) {
    const nt_statement *writer = stencil->sweeps.at[s].statement;
    for (int a = 0; a < setter->accesses.count && setter->number < writer->number && writer->number <= sweep->number;
         a++) {
      const nt_access *read = setter->accesses.at[a];
      if (read->variable != writer->write->variable)
        continue;
      isl_map *writers = isl_map_reverse(isl_map_copy(writer->write->relation));
      isl_map *pairs = isl_map_apply_range(isl_map_copy(read->relation), writers);
      pairs = nt_keep(job, isl_map_equate(pairs, isl_dim_in, 0, isl_dim_out, 0));
      const bool same_instance = writer == sweep && setter->depth == sweep->depth;
      isl_map *harmless = (same_instance ? isl_map_universe : isl_map_empty)(isl_map_get_space(pairs));
      for (int level = 0; same_instance && level < sweep->depth; level++)
        harmless = isl_map_equate(harmless, isl_dim_in, level, isl_dim_out, level);
      if (isl_map_is_subset(pairs, nt_keep(job, harmless)) != isl_bool_true)
        return false;
    }
  }
  return true;
}

// The last statement of the time loop before `reader` that sets the scalar, or NULL.
static const nt_statement *last_setter(const nt_stencil *stencil, const nt_variable *scalar,
                                       const nt_statement *reader) {
  const nt_statement *found = NULL;
  for (int s = 0; stencil->statements.at[s] != reader; s++)
    if (stencil->statements.at[s]->write->variable == scalar)
      found = stencil->statements.at[s];
  return found;
}

// Whether a statement other than `setter` can give the scalar the value that `reader` sees.
static bool has_rival(const nt_stencil *stencil, const nt_statement *setter, const nt_statement *reader) {
  for (int s = 0; s < stencil->statements.count; s++) {
    const nt_statement *other = stencil->statements.at[s];
    if (other->write->variable == setter->write->variable && other->number >= reader->number &&
        reader->depth > setter->depth && other->loop[setter->depth] == reader->loop[setter->depth])
      return true;
  }
  return false;
}

static nt_expr *expand(inlining *in, nt_expr *expr) {
  nt_job *job = in->stencil->job;
  if (++in->nodes > NT_MAX_EXPRESSION && !in->objection)
    in->objection = nt_format(job, "with its scalars written out, %s is too long", in->sweep->name);
  if (in->objection)
    return expr;
  if (expr->kind != NT_ACCESS) {
    nt_expr copy = *expr;
    copy.operands = (nt_exprs){0};
    for (int i = 0; i < expr->operands.count; i++)
      NT_PUSH(job, copy.operands, expand(in, expr->operands.at[i]));
    return nt_duplicate(job, &copy, sizeof copy);
  }
  const nt_variable *scalar = expr->access->variable;
  if (scalar->dimensions.count || !nt_statements_write(in->stencil->statements, scalar))
    return expr;
  const nt_statement *reader = expr->access->statement, *setter = last_setter(in->stencil, scalar, reader);
  if (setter && always_precedes(job, setter, reader) && !has_rival(in->stencil, setter, reader) &&
      can_wait(in->stencil, setter, in->sweep))
    return nt_expr_convert(job, expand(in, setter->value), scalar->type);
  in->objection = nt_format(job, "%s cannot compute '%s' for itself", in->sweep->name, scalar->source_name);
  return expr;
}

const char *nt_stencil_inline_scalars(const nt_stencil *stencil, nt_sweep *sweep) {
  nt_job *job = stencil->job;
  inlining in = {stencil, sweep->statement, 0, NULL};
  sweep->value = expand(&in, sweep->statement->value);
  for (int s = 0; s < stencil->statements.count && !in.objection; s++) {
    nt_statement *setter = stencil->statements.at[s];
    if (nt_stencil_sets_scalar(setter) && !nt_is_local_to(stencil->scop, stencil->statements, setter->write->variable))
      return nt_format(job, "'%s' carries a value into or out of the time loop", setter->write->variable->source_name);
  }
  return in.objection;
}
