#include "tiler/analysis/reductions.h"

#include <string.h>

bool nt_accesses_hold(nt_accesses accesses, const nt_access *access) {
  NT_EACH (nt_access *const, held, accesses)
    if (*held == access)
      return true;
  return false;
}

static isl_map *elements_of(nt_job *job, const nt_access *access) {
  isl_map *index = isl_map_from_pw_multi_aff(isl_pw_multi_aff_copy(access->index));
  return nt_keep(job, isl_map_intersect_domain(index, isl_set_copy(access->statement->domain)));
}

bool nt_same_element(nt_job *job, const nt_access *a, const nt_access *b) {
  return a->variable == b->variable && (isl_pw_multi_aff_plain_is_equal(a->index, b->index) == isl_bool_true ||
                                        isl_map_is_equal(elements_of(job, a), elements_of(job, b)) == isl_bool_true);
}

const char *nt_operator_name(nt_operator op) {
  static const char *const names[] = {
      [NT_SUM] = "sum", [NT_PRODUCT] = "product", [NT_MINIMUM] = "minimum", [NT_MAXIMUM] = "maximum",
      [NT_AND] = "and", [NT_OR] = "or",           [NT_XOR] = "xor"};
  return names[op];
}

typedef struct reading {
  nt_job *job;
  const nt_type *type; // of the running value
  nt_update update;
} reading;

static bool holds_running(const reading *r, const nt_expr *expr) {
  if (expr->kind == NT_ACCESS)
    return nt_accesses_hold(r->update.running, expr->access);
  NT_EACH (nt_expr *const, operand, expr->operands)
    if (holds_running(r, *operand))
      return true;
  return false;
}

// The one operand that holds the running value; -1 if several do.
static int running_operand(const reading *r, const nt_expr *expr) {
  int found = -1;
  for (int i = 0; i < expr->operands.count; i++)
    if (holds_running(r, expr->operands.at[i])) {
      if (found >= 0)
        return -1;
      found = i;
    }
  return found;
}

static bool applies(reading *r, nt_operator op) {
  const bool agrees = r->update.op == NT_NO_OPERATOR || r->update.op == op;
  r->update.op = op;
  return agrees;
}

// Whether every value of type `from` keeps its place in the order as one of type `to`.
static bool keeps_order(const nt_type *from, const nt_type *to) {
  if (to->floating || from->floating)
    return to->floating;
  return from->is_unsigned == to->is_unsigned ? from->bytes <= to->bytes : from->is_unsigned && from->bytes < to->bytes;
}

// An assignment converts its value anyway.
static const nt_expr *without_conversion(const reading *r, const nt_expr *expr) {
  return expr->kind == NT_CAST && expr->type == r->type ? without_conversion(r, expr->operands.at[0]) : expr;
}

bool nt_same_value(nt_job *job, const nt_expr *a, const nt_expr *b) {
  if (a->kind != b->kind || a->type != b->type || a->operands.count != b->operands.count)
    return false;
  if (a->kind == NT_ACCESS)
    return nt_same_element(job, a->access, b->access);
  bool same = a->variable == b->variable || a->kind == NT_COUNTER;
  same &= a->level == b->level && strcmp(a->text ? a->text : "", b->text ? b->text : "") == 0;
  for (int i = 0; same && i < a->operands.count; i++)
    same = nt_same_value(job, a->operands.at[i], b->operands.at[i]);
  return same;
}

static bool is_arm(const reading *r, const nt_expr *arm, const nt_expr *compared) {
  return nt_same_value(r->job, without_conversion(r, arm), without_conversion(r, compared));
}

static bool is_update(reading *r, const nt_expr *expr);

// `x > m ? x : m` in any order, and `wanted && x > m ? x : m`.
static bool is_extreme(reading *r, const nt_expr *condition, const nt_expr *then, const nt_expr *otherwise) {
  const int side = condition->kind == NT_BINARY ? running_operand(r, condition) : -1;
  if (side < 0)
    return false;
  const nt_expr *running = condition->operands.at[side], *term = condition->operands.at[1 - side];
  if (strcmp(condition->text, "&&") == 0)
    return holds_running(r, otherwise) && is_extreme(r, running, then, otherwise);
  const bool takes_term = is_arm(r, then, term) && is_arm(r, otherwise, running);
  if (!nt_is_one_of(condition->text, "< <= > >=") || !keeps_order(term->type, r->type) ||
      !(takes_term || (is_arm(r, then, running) && is_arm(r, otherwise, term))))
    return false;
  const bool term_is_larger = (condition->text[0] == '>') == (side == 1);
  return applies(r, term_is_larger == takes_term ? NT_MAXIMUM : NT_MINIMUM) && is_update(r, running);
}

static nt_operator operator_of(const nt_expr *expr, int side) {
  static const struct {
    const char *spellings;
    nt_operator op;
    unsigned sides; // the operands that may be the running value
  } operators[] = {{"+", NT_SUM, 3},
                   {"-", NT_SUM, 1},
                   {"fma fmaf", NT_SUM, 4},
                   {"*", NT_PRODUCT, 3},
                   {"fmin fminf", NT_MINIMUM, 3},
                   {"fmax fmaxf", NT_MAXIMUM, 3},
                   {"&", NT_AND, 3},
                   {"|", NT_OR, 3},
                   {"^", NT_XOR, 3}};
  for (size_t i = 0; expr->kind != NT_UNARY && i < sizeof operators / sizeof *operators; i++)
    if (nt_is_one_of(expr->text, operators[i].spellings) && operators[i].sides >> side & 1)
      return operators[i].op;
  return NT_NO_OPERATOR;
}

// Whether the expression is the running value, combined with any number of terms by one operator. On its way the value
// may pass through no narrower type, nor between integers and floating point: each step would cut it anew.
static bool is_update(reading *r, const nt_expr *expr) {
  if (!holds_running(r, expr) || expr->type->floating != r->type->floating || expr->type->bytes < r->type->bytes)
    return false;
  if (expr->kind == NT_ACCESS)
    return true;
  nt_expr *const *operand = expr->operands.at;
  if (expr->kind == NT_CAST)
    return keeps_order(r->type, expr->type) && is_update(r, operand[0]);
  if (expr->kind == NT_CHOICE)
    return holds_running(r, operand[0]) ? is_extreme(r, operand[0], operand[1], operand[2])
                                        : is_update(r, operand[1]) && is_update(r, operand[2]);
  const int side = running_operand(r, expr);
  const nt_operator op = side < 0 ? NT_NO_OPERATOR : operator_of(expr, side);
  r->update.replaces_nan |= op == NT_MINIMUM || op == NT_MAXIMUM;
  return op != NT_NO_OPERATOR && applies(r, op) && is_update(r, operand[side]);
}

nt_update nt_update_of(nt_job *job, const nt_statement *statement, const nt_access *running) {
  reading r = {.job = job, .type = running->variable->type};
  NT_EACH (nt_access *const, access, statement->accesses)
    if (!(*access)->is_write && nt_same_element(job, *access, running))
      NT_PUSH(job, r.update.running, *access);
  return is_update(&r, statement->value) ? r.update : (nt_update){0};
}

bool nt_has_long_update(nt_job *job, nt_statements statements) {
  NT_EACH (nt_statement *const, statement, statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*statement)->long_loops && !(*access)->is_write && (*access)->variable == (*statement)->write->variable &&
          nt_update_of(job, *statement, *access).op)
        return true;
  return false;
}
