// Finds what may hold a rounding error.
#include "tiler/rounding/rounding.h"

nt_function_kind nt_kind_of_function(const nt_expr *call) {
  static const char *const names[] = {
      [NT_STEPPED] = ("ceil ceilf copysign copysignf floor floorf fmod fmodf logb logbf nearbyint nearbyintf remainder "
                      "remainderf rint rintf round roundf trunc truncf"),
      [NT_MAGNITUDE] = "abs labs fabs fabsf",
      [NT_EXTREME] = "fmax fmaxf fmin fminf",
      [NT_FUSED] = "fma fmaf",
  };
  for (nt_function_kind kind = NT_STEPPED; kind <= NT_FUSED; kind++)
    if (nt_is_one_of(call->text, names[kind]))
      return kind;
  return NT_SMOOTH;
}

const char *nt_wide_function(nt_job *job, const nt_expr *call) {
  const bool has_suffix = call->type == nt_type_named("float");
  return nt_format(job, "%.*s", (int)strlen(call->text) - has_suffix, call->text);
}

static bool narrows(const nt_type *from, const nt_type *to) {
  return from->floating && to->floating && to->bytes < from->bytes;
}

// Whether it has an operation that rounds, or reads one of `variables`.
static bool may_err(const nt_expr *expr, nt_variables variables) {
  if (expr->kind == NT_VARIABLE)
    return nt_variables_hold(variables, expr->variable);
  if (expr->kind == NT_BINARY && expr->type->floating)
    return true;
  if (expr->kind == NT_CALL && (nt_kind_of_function(expr) == NT_SMOOTH || nt_kind_of_function(expr) == NT_FUSED))
    return true;
  if (expr->kind == NT_CAST && narrows(expr->operands.at[0]->type, expr->type))
    return true;
  NT_EACH (nt_expr *const, operand, expr->operands)
    if (may_err(*operand, variables))
      return true;
  return false;
}

bool nt_is_tracked(const nt_tracking *tracking, const nt_expr *expr) {
  return may_err(expr, tracking->tracked);
}

static bool needs_care(const nt_tracking *tracking, const nt_expr *expr) {
  if (expr->kind == NT_NUMBER)
    return nt_is_one_of(expr->text, "INFINITY HUGE_VAL");
  const bool steps = expr->kind == NT_CALL && nt_kind_of_function(expr) == NT_STEPPED;
  if ((steps || !expr->type->floating) && nt_is_tracked(tracking, expr))
    return true;
  NT_EACH (nt_expr *const, operand, expr->operands)
    if (needs_care(tracking, *operand))
      return true;
  return expr->kind == NT_CHOICE && nt_is_tracked(tracking, expr->operands.at[0]);
}

bool nt_branches_on_errors(const nt_tracking *tracking, const nt_syntax *syntax) {
  return syntax->kind == NT_IF && nt_is_tracked(tracking, syntax->condition);
}

static void spread(nt_tracking *tracking, const nt_syntax *syntax, bool in_doubt) {
  if (nt_branches_on_errors(tracking, syntax)) {
    in_doubt = true;
    tracking->careful = true;
    tracking->rounds |= may_err(syntax->condition, (nt_variables){0});
  }
  NT_EACH (nt_syntax *const, child, syntax->children)
    spread(tracking, *child, in_doubt);
  if (syntax->kind != NT_ASSIGNMENT)
    return;
  nt_variable *variable = syntax->target->variable;
  const bool rounds = narrows(syntax->value->type, variable->type) || may_err(syntax->value, (nt_variables){0});
  tracking->rounds |= rounds;
  tracking->careful |= needs_care(tracking, nt_expr_convert(tracking->job, syntax->value, variable->type));
  // The analysis must leave the caller's arrays alone, so it has cells even for an exact result.
  const bool needs_cells = rounds || in_doubt || variable->role == NT_ARRAY || nt_is_tracked(tracking, syntax->value);
  if (needs_cells && !nt_variables_hold(tracking->tracked, variable))
    NT_PUSH(tracking->job, tracking->tracked, variable);
}

nt_tracking nt_find_tracking(const nt_scop *written) {
  nt_tracking tracking = {.job = written->job, .scop = written, .sums = nt_find_sums(written)};
  for (int known = -1; known < tracking.tracked.count;) {
    known = tracking.tracked.count;
    spread(&tracking, written->function.body, false);
  }
  return tracking;
}
