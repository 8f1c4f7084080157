#include "tiler/read/uses.h"

bool nt_expr_mentions(const nt_expr *expr, const nt_variable *variable) {
  bool found = expr && expr->variable == variable;
  for (int i = 0; expr && i < expr->operands.count && !found; i++)
    found = nt_expr_mentions(expr->operands.at[i], variable);
  return found;
}

bool nt_expr_reads(const nt_expr *expr, const nt_variable *variable) {
  for (int i = 0; i < expr->operands.count; i++)
    if (nt_expr_reads(expr->operands.at[i], variable))
      return true;
  return expr->kind == NT_ACCESS && (!variable || expr->access->variable == variable);
}

bool nt_syntax_changes(const nt_syntax *syntax, const nt_expr *value) {
  for (int i = 0; i < syntax->children.count; i++)
    if (nt_syntax_changes(syntax->children.at[i], value))
      return true;
  return syntax->kind == NT_ASSIGNMENT && nt_expr_reads(value, syntax->target->variable);
}

// Apart from its children and what it assigns to.
static bool reads_itself(const nt_syntax *syntax, const nt_variable *variable) {
  return nt_expr_mentions(syntax->value, variable) || nt_expr_mentions(syntax->condition, variable) ||
         nt_expr_mentions(syntax->next, variable);
}

bool nt_syntax_mentions(const nt_syntax *syntax, const nt_variable *variable) {
  for (int i = 0; i < syntax->children.count; i++)
    if (nt_syntax_mentions(syntax->children.at[i], variable))
      return true;
  return nt_expr_mentions(syntax->target, variable) || reads_itself(syntax, variable);
}

const nt_syntax *nt_syntax_find_loop(const nt_syntax *syntax) {
  const nt_syntax *loop = syntax->kind == NT_FOR ? syntax : NULL;
  for (int i = 0; i < syntax->children.count && !loop; i++)
    loop = nt_syntax_find_loop(syntax->children.at[i]);
  return loop;
}

static bool sets_its_own(const nt_syntax *syntax, const nt_variable *variable, bool is_set) {
  const bool assigns = syntax->target && syntax->target->variable == variable;
  const bool reads = reads_itself(syntax, variable) || (!assigns && nt_expr_mentions(syntax->target, variable));
  bool sound = is_set ? !assigns : !reads;
  for (int i = 0; i < syntax->children.count && sound; i++) {
    const nt_syntax *child = syntax->children.at[i];
    sound = sets_its_own(child, variable, is_set);
    is_set |= child->kind == NT_ASSIGNMENT && child->target->variable == variable;
  }
  return sound;
}

bool nt_each_block_sets_its_own(const nt_function *function, const nt_variable *variable) {
  return sets_its_own(function->body, variable, false);
}

bool nt_syntax_assigns(const nt_syntax *syntax, const nt_variable *variable) {
  for (int i = 0; i < syntax->children.count; i++)
    if (nt_syntax_assigns(syntax->children.at[i], variable))
      return true;
  return syntax->target && (syntax->target->variable == variable || syntax->left_in == variable);
}

bool nt_syntax_assigns_any(const nt_syntax *syntax, const nt_expr *expr) {
  bool assigns = expr->variable && nt_syntax_assigns(syntax, expr->variable);
  for (int i = 0; i < expr->operands.count && !assigns; i++)
    assigns = nt_syntax_assigns_any(syntax, expr->operands.at[i]);
  return assigns;
}

static void replace_in(nt_expr *expr, const nt_variable *variable, const nt_expr *by) {
  if (expr && expr->variable == variable) {
    expr->variable = by->variable;
    expr->operands = by->operands;
  }
  for (int i = 0; expr && i < expr->operands.count; i++)
    replace_in(expr->operands.at[i], variable, by);
}

void nt_syntax_replace(nt_syntax *syntax, const nt_variable *variable, const nt_expr *by) {
  replace_in(syntax->target, variable, by);
  replace_in(syntax->value, variable, by);
  replace_in(syntax->condition, variable, by);
  replace_in(syntax->next, variable, by);
  syntax->left_in = syntax->left_in == variable ? by->variable : syntax->left_in;
  for (int i = 0; i < syntax->children.count; i++)
    nt_syntax_replace(syntax->children.at[i], variable, by);
}

// Follows one value of a scalar through the code.
typedef struct watch {
  const nt_variable *scalar;
  const nt_syntax *source; // the part that gives it that value, or NULL
  bool is_read;
} watch;

// Returns whether the scalar may hold the value after the code, given whether it may before.
static bool follow(watch *w, const nt_syntax *syntax, bool may_hold) {
  if (syntax == w->source)
    return true;
  const bool is_target = syntax->target && syntax->target->variable == w->scalar;
  w->is_read |=
      may_hold && (reads_itself(syntax, w->scalar) || (!is_target && nt_expr_mentions(syntax->target, w->scalar)));
  if (syntax->kind == NT_IF) {
    const bool after_then = follow(w, syntax->children.at[0], may_hold);
    const bool after_else = syntax->children.count > 1 ? follow(w, syntax->children.at[1], may_hold) : may_hold;
    return after_then || after_else;
  }
  if (syntax->kind == NT_FOR) {
    const bool at_end = follow(w, syntax->children.at[0], may_hold);
    if (at_end && !may_hold) { // so the next iteration starts with it
      w->is_read |= nt_expr_mentions(syntax->condition, w->scalar) || nt_expr_mentions(syntax->next, w->scalar);
      follow(w, syntax->children.at[0], true);
    }
    return syntax->left_in != w->scalar && (may_hold || at_end);
  }
  for (int i = 0; i < syntax->children.count; i++)
    may_hold = follow(w, syntax->children.at[i], may_hold);
  return may_hold && !is_target;
}

bool nt_reads_old_value(const nt_syntax *syntax, const nt_variable *scalar) {
  watch w = {.scalar = scalar};
  follow(&w, syntax, true);
  return w.is_read;
}

bool nt_is_read_after(const nt_syntax *body, const nt_syntax *part, const nt_variable *scalar) {
  watch w = {.scalar = scalar, .source = part};
  follow(&w, body, false);
  return w.is_read;
}

static void note_subscripts(const nt_expr *reference, int time) {
  NT_EACH (nt_expr *const, operand, reference->operands)
    nt_note_reads(*operand, time);
  for (int d = 0; reference->variable && d < reference->variable->dimensions.count; d++)
    if (!nt_expr_mentions(reference->variable->dimensions.at[d], reference->variable))
      nt_note_reads(reference->variable->dimensions.at[d], time);
}

void nt_note_reads(const nt_expr *expr, int time) {
  if (!expr)
    return;
  if (expr->variable) {
    nt_raise(&expr->variable->last_read, time);
    expr->variable->first_read = expr->variable->first_read ? expr->variable->first_read : time;
  }
  note_subscripts(expr, time);
}

static void number_uses(nt_syntax *syntax, int *clock) {
  const int time = ++*clock;
  nt_note_reads(syntax->value, time);
  nt_note_reads(syntax->condition, time);
  nt_note_reads(syntax->next, time);
  if (syntax->target) {
    note_subscripts(syntax->target, time);
    syntax->target->variable->assignments++;
  }
  for (int i = 0; i < syntax->children.count; i++)
    number_uses(syntax->children.at[i], clock);
  // A loop reads its bound again after each iteration.
  if (syntax->kind == NT_FOR)
    nt_note_reads(syntax->condition, *clock);
  syntax->end = *clock + 1;
}

void nt_number_uses(nt_syntax *body) {
  number_uses(body, &(int){0});
}
