// Finds the loops whose iterations the analysis runs side by side, a strip at a time. That hides the latency of their
// sums, and uses the whole of each cache line where an inner loop goes down a column.
#include "tiler/read/uses.h"
#include "tiler/rounding/rounding.h"

// Whether the counter is in no subscript that may choose a row.
static bool keeps_to_rows(const nt_expr *expr, const nt_variable *counter) {
  for (int i = 0; expr && i < expr->operands.count; i++) {
    const bool picks_row = expr->kind == NT_VARIABLE && (expr->variable->is_flat || i + 1 < expr->operands.count);
    if (picks_row ? nt_expr_mentions(expr->operands.at[i], counter) : !keeps_to_rows(expr->operands.at[i], counter))
      return false;
  }
  return true;
}

static bool code_keeps_to_rows(const nt_syntax *syntax, const nt_variable *counter) {
  NT_EACH (nt_syntax *const, child, syntax->children)
    if (!code_keeps_to_rows(*child, counter))
      return false;
  return keeps_to_rows(syntax->target, counter) && keeps_to_rows(syntax->value, counter) &&
         keeps_to_rows(syntax->condition, counter);
}

bool nt_is_common_loop(const nt_syntax *strip, const nt_syntax *inner) {
  const nt_variable *counter = strip->target->variable;
  return inner->kind == NT_FOR && !nt_expr_mentions(inner->value, counter) &&
         !nt_expr_mentions(inner->condition, counter) && !nt_expr_mentions(inner->next, counter) &&
         code_keeps_to_rows(inner, counter);
}

int nt_count_common_loops(const nt_syntax *strip, const nt_syntax *code) {
  int count = nt_is_common_loop(strip, code);
  for (int i = 0; code->kind == NT_BLOCK && i < code->children.count; i++)
    count += nt_count_common_loops(strip, code->children.at[i]);
  return count;
}
