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
