#include "tiler/read/indices.h"

#include "tiler/read/if_conversion.h"
#include "tiler/read/uses.h"

enum { MAX_INDEX_NODES = 32, MAX_DISTANCE = 32 }; // the latter in statements

bool nt_is_fixed(const nt_syntax *body, const nt_expr *expr) {
  const nt_variable *variable = expr ? expr->variable : NULL;
  if (variable && !variable->is_counter && (variable->role == NT_TEMPORARY || nt_syntax_assigns(body, variable)))
    return false;
  for (int i = 0; expr && i < expr->operands.count; i++)
    if (!nt_is_fixed(body, expr->operands.at[i]))
      return false;
  return true;
}

static bool only_counts(const nt_syntax *body, const nt_syntax *syntax, const nt_variable *variable) {
  long step;
  if (!nt_syntax_assigns(syntax, variable))
    return true;
  bool only = syntax->kind != NT_ASSIGNMENT && nt_is_fixed(body, syntax->condition) &&
              (syntax->kind != NT_FOR || (nt_is_fixed(body, syntax->value) && nt_loop_has_step(syntax, &step)));
  NT_EACH (nt_syntax *const, child, syntax->children)
    only = only && only_counts(body, *child, variable);
  return only;
}

bool nt_only_counts(const nt_syntax *body, const nt_variable *variable) {
  return !nt_syntax_mentions(body, variable) && only_counts(body, body, variable);
}

// NULL after an error.
static nt_syntax *last_value(nt_job *job, const nt_syntax *loop) {
  nt_expr *iterations = nt_loop_iterations(job, loop), *zero = nt_expr_integer(job, 0, loop->position);
  long step;
  if (!iterations || !nt_loop_has_step(loop, &step) || nt_syntax_assigns_any(loop, iterations)) {
    nt_fail(job, loop->position, "the counter '%s' is read after this loop, which needs a fixed bound, as in %s < n",
            loop->left_in->source_name, loop->left_in->source_name);
    return NULL;
  }
  nt_expr *count = nt_expr_choice(job, nt_expr_binary(job, ">", iterations, zero), iterations, zero);
  nt_expr *distance = nt_expr_binary(job, "*", count, nt_expr_integer(job, step, loop->position));
  return nt_syntax_assignment(job, nt_expr_of(job, loop->left_in, loop->position),
                              nt_expr_binary(job, "+", loop->value, distance));
}

static void settle_counters(nt_job *job, const nt_function *function, nt_syntax *syntax) {
  __typeof__(syntax->children) children = {0};
  NT_EACH (nt_syntax *const, child, syntax->children) {
    const nt_variable *variable = (*child)->left_in;
    NT_PUSH(job, children, *child);
    nt_syntax *assignment =
        variable && nt_is_read_after(function->body, *child, variable) ? last_value(job, *child) : NULL;
    if (assignment)
      NT_PUSH(job, children, assignment);
    settle_counters(job, function, *child);
  }
  syntax->children = children;
}

static void forget_counters(const nt_function *function, nt_syntax *syntax) {
  bool lives_on = false;
  NT_EACH (nt_variable *const, counter, function->counters)
    lives_on |= *counter == syntax->left_in;
  syntax->left_in = lives_on ? syntax->left_in : NULL;
  NT_EACH (nt_syntax *const, child, syntax->children)
    forget_counters(function, *child);
}

void nt_settle_counters(nt_job *job, const nt_function *function) {
  settle_counters(job, function, function->body);
  forget_counters(function, function->body);
}

static bool is_arithmetic_on_integers(const nt_expr *expr) {
  bool is = !expr->type->floating && !(expr->variable && expr->operands.count);
  NT_EACH (nt_expr *const, operand, expr->operands)
    is = is && is_arithmetic_on_integers(*operand);
  return is;
}

static bool sets_index(const nt_syntax *syntax) {
  return syntax && syntax->kind == NT_ASSIGNMENT && is_arithmetic_on_integers(syntax->target) &&
         syntax->value->size <= MAX_INDEX_NODES && is_arithmetic_on_integers(syntax->value);
}

static nt_expr *substitute(nt_job *job, const nt_expr *expr, const nt_syntax *assignment) {
  if (expr->variable == assignment->target->variable)
    return nt_expr_convert(job, assignment->value, expr->type);
  nt_expr copy = *expr;
  copy.operands = (nt_exprs){0};
  NT_EACH (nt_expr *const, operand, expr->operands)
    NT_PUSH(job, copy.operands, substitute(job, *operand, assignment));
  return nt_expr_create(job, copy);
}

// Among the first `count` statements of a block, an assignment to the index that could just as well come last; or -1.
static int previous_step(const nt_syntax *block, int count, const nt_variable *index) {
  int found = count - 1;
  while (found >= 0 && count - found < MAX_DISTANCE && !nt_syntax_mentions(block->children.at[found], index))
    found--;
  const nt_syntax *step = found < 0 ? NULL : block->children.at[found];
  if (!step || !sets_index(step) || step->target->variable != index)
    return -1;
  for (int i = found + 1; i < count; i++)
    if (nt_syntax_assigns_any(block->children.at[i], step->value))
      return -1;
  return found;
}

static void merge_in_block(nt_job *job, nt_syntax *block) {
  nt_syntax **statements = block->children.at;
  int kept = 0;
  for (int i = 0; i < block->children.count; i++) {
    nt_syntax *statement = statements[i];
    bool may_skip = false;
    const nt_syntax *step = statement->kind == NT_IF ? nt_merge_arms(job, statement, &may_skip) : statement;
    const int previous = sets_index(step) ? previous_step(block, kept, step->target->variable) : -1;
    if (previous >= 0) {
      statement = nt_syntax_assignment(job, step->target, substitute(job, step->value, statements[previous]));
      memmove(statements + previous, statements + previous + 1, (--kept - previous) * sizeof(nt_syntax *));
    } else if (sets_index(step) && step != statement && !may_skip) {
      statement = nt_syntax_assignment(job, step->target, step->value);
    }
    statements[kept++] = statement;
  }
  block->children.count = kept;
}

void nt_merge_index_steps(nt_job *job, nt_syntax *syntax) {
  NT_EACH (nt_syntax *const, child, syntax->children)
    nt_merge_index_steps(job, *child);
  if (syntax->kind == NT_BLOCK)
    merge_in_block(job, syntax);
}
