#include "tiler/read/as_written.h"

typedef struct copier {
  nt_job *job;
  nt_variables from, to;
} copier;

static nt_variable *copy_of(const copier *c, const nt_variable *variable) {
  for (int i = 0; i < c->to.count; i++)
    if (c->from.at[i] == variable)
      return c->to.at[i];
  return NULL;
}

static nt_expr *copy_expr(const copier *c, const nt_expr *expr) {
  if (!expr)
    return NULL;
  nt_expr *copy = nt_duplicate(c->job, expr, sizeof *expr);
  copy->variable = expr->variable ? copy_of(c, expr->variable) : NULL;
  copy->operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(c->job, copy->operands, copy_expr(c, *operand));
  return copy;
}

// As the parser left it, but that it counts as read: a scop has no statements for a variable that nothing reads.
static void reset_variable(const copier *c, nt_variable *copy) {
  const nt_variable *variable = nt_duplicate(c->job, copy, sizeof *copy);
  copy->role = variable->role == NT_INVARIANT ? NT_TEMPORARY : variable->role;
  copy->definition = NULL;
  copy->extents.count = 0;
  copy->private_depth = 0;
  copy->dimensions = (nt_exprs){0};
  copy->is_flat = false;
  copy->is_pointer = variable->dimensions.count && !variable->declared.at[0];
  NT_EACH (nt_expr *const, dimension, variable->declared)
    NT_PUSH(c->job, copy->dimensions, copy_expr(c, *dimension));
  copy->declared = copy->dimensions;
  nt_raise(&copy->first_read, 1);
}

static bool reads_array(const nt_expr *expr) {
  bool found = expr->variable && expr->variable->dimensions.count;
  NT_EACH (nt_expr *const, operand, expr->operands)
    found = found || reads_array(*operand);
  return found;
}

static nt_syntax *copy_syntax(const copier *c, const nt_syntax *syntax) {
  nt_syntax *copy = nt_duplicate(c->job, syntax, sizeof *syntax);
  copy->target = copy_expr(c, syntax->target);
  copy->value = copy_expr(c, syntax->value);
  copy->condition = copy_expr(c, syntax->condition);
  copy->next = copy_expr(c, syntax->next);
  copy->children.count = 0;
  NT_EACH (nt_syntax *const, child, syntax->children)
    NT_PUSH(c->job, copy->children, copy_syntax(c, *child));
  // A scalar that is assigned once would only name its value, and the array would be read where the name is used.
  if (copy->kind == NT_ASSIGNMENT && copy->target->variable && reads_array(copy->value))
    nt_raise(&copy->target->variable->assignments, 2);
  return copy;
}

nt_scop *nt_scop_as_written(const nt_scop *scop) {
  copier c = {.job = scop->job, .from = scop->function.variables};
  NT_EACH (nt_variable *const, variable, c.from)
    NT_PUSH(c.job, c.to, nt_duplicate(c.job, *variable, sizeof **variable));
  NT_EACH (nt_variable *const, copy, c.to)
    reset_variable(&c, *copy);
  nt_function function = scop->function;
  function.variables = c.to;
  NT_EACH (nt_variable *const, size, scop->invariants)
    if ((*size)->derivation)
      NT_PUSH(c.job, function.derived, *size);
  function.body = copy_syntax(&c, function.body);
  nt_scop *written = nt_scop_build(c.job, function);
  if (!nt_job_failed(c.job))
    nt_scop_check_bounds(written);
  return written;
}
