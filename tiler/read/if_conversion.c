#include "tiler/read/if_conversion.h"

#include "tiler/read/uses.h"

// Left to `?:`, the conversion would be to the common type, in which a `long` that is kept may lose digits.
static nt_expr *assigned_value(nt_job *job, const nt_syntax *assignment) {
  return nt_expr_convert(job, assignment->value, assignment->target->type);
}

static const nt_syntax *first_assignment(const nt_syntax *syntax) {
  const nt_syntax *found = syntax->kind == NT_ASSIGNMENT ? syntax : NULL;
  for (int i = 0; i < syntax->children.count && !found; i++)
    found = first_assignment(syntax->children.at[i]);
  return found;
}

// The value that some code, which may be NULL, leaves in `target`. NULL if it does anything else.
static nt_expr *value_after(nt_job *job, const nt_syntax *syntax, nt_expr *target, bool *may_skip) {
  if (!syntax || (syntax->kind == NT_BLOCK && !syntax->children.count)) {
    *may_skip = true;
    return target;
  }
  if (syntax->kind == NT_ASSIGNMENT)
    return nt_exprs_alike(syntax->target, target) ? assigned_value(job, syntax) : NULL;
  if (syntax->kind == NT_FOR)
    return NULL;
  if (syntax->kind == NT_BLOCK)
    return syntax->children.count == 1 ? value_after(job, syntax->children.at[0], target, may_skip) : NULL;
  nt_expr *then = value_after(job, syntax->children.at[0], target, may_skip);
  nt_expr *otherwise = value_after(job, syntax->children.count > 1 ? syntax->children.at[1] : NULL, target, may_skip);
  const bool fits = then && otherwise && syntax->condition->size + then->size + otherwise->size < NT_MAX_EXPRESSION;
  return fits ? nt_expr_choice(job, syntax->condition, then, otherwise) : NULL;
}

const nt_syntax *nt_merge_arms(nt_job *job, const nt_syntax *branch, bool *may_skip) {
  const nt_syntax *first = first_assignment(branch);
  nt_expr *value = first ? value_after(job, branch, first->target, may_skip) : NULL;
  return value ? NT_NEW(job, nt_syntax, .kind = NT_ASSIGNMENT, .position = first->position, .end = branch->end,
                        .target = first->target, .value = value)
               : NULL;
}

bool nt_changes_its_condition(const nt_syntax *branch, const nt_expr *condition) {
  if (branch->kind == NT_FOR)
    return nt_syntax_changes(branch, condition);
  const int last = branch->children.count - 1;
  for (int i = 0; i < last; i++)
    if (nt_syntax_changes(branch->children.at[i], condition))
      return true;
  return last >= 0 && nt_changes_its_condition(branch->children.at[last], condition);
}

const nt_syntax *nt_save_condition(nt_job *job, nt_function *function, const nt_syntax *branch) {
  const nt_position position = branch->position;
  const char *name = nt_format(job, "nm_condition%d", function->variables.count);
  nt_variable *flag = NT_NEW(job, nt_variable, .source_name = name, .legal_name = name, .name = name,
                             .type = nt_type_named("int"), .role = NT_TEMPORARY, .position = position);
  NT_PUSH(job, function->variables, flag);
  nt_expr *target = nt_expr_of(job, flag, position);
  return NT_NEW(job, nt_syntax, .kind = NT_ASSIGNMENT, .position = position, .target = target,
                .value = nt_expr_choice(job, branch->condition, nt_expr_integer(job, 1, position),
                                        nt_expr_integer(job, 0, position)));
}

// Whether every path through the code assigns the scalar before it reads it.
static bool overwrites(const nt_syntax *syntax, const nt_variable *scalar) {
  if (syntax->kind == NT_ASSIGNMENT)
    return syntax->target->variable == scalar && !nt_expr_mentions(syntax->value, scalar);
  if (syntax->kind == NT_FOR)
    return false;
  if (syntax->kind == NT_IF)
    return syntax->children.count == 2 && !nt_expr_mentions(syntax->condition, scalar) &&
           overwrites(syntax->children.at[0], scalar) && overwrites(syntax->children.at[1], scalar);
  NT_EACH (nt_syntax *const, child, syntax->children)
    if (nt_syntax_mentions(*child, scalar))
      return overwrites(*child, scalar);
  return false;
}

// To keep a value that nothing will read would tie each iteration to the one before, so a 0 takes its place.
nt_expr *nt_guarded_value(nt_job *job, const nt_syntax *assignment, const nt_guard *guard, bool is_private) {
  nt_expr *target = assignment->target, *value = assigned_value(job, assignment);
  for (; guard; guard = guard->outer) {
    const nt_syntax *branch = guard->branch;
    const bool else_sets_it = !guard->is_else && branch->children.count == 2 && !target->operands.count &&
                              overwrites(branch->children.at[1], target->variable);
    nt_expr *kept = is_private || else_sets_it
                        ? nt_expr_convert(job, nt_expr_integer(job, 0, target->position), target->type)
                        : target;
    value = guard->is_else ? nt_expr_choice(job, guard->condition, kept, value)
                           : nt_expr_choice(job, guard->condition, value, kept);
  }
  return value;
}
