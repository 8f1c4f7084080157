#include "tiler/read/syntax.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const nt_type *nt_type_named(const char *name) {
  static const nt_type types[] = {
      {"double", 8, true, false},        {"float", 4, true, false},
      {"long", 8, false, false},         {"unsigned long", 8, false, true},
      {"int", 4, false, false},          {"unsigned", 4, false, true},
      {"short", 2, false, false},        {"unsigned short", 2, false, true},
      {"signed char", 1, false, false},  {"unsigned char", 1, false, true},
      {"char", 1, false, CHAR_MIN == 0}, {"bool", 1, false, true},
      {"long long", 8, false, false},    {"unsigned long long", 8, false, true},
  };
  for (size_t i = 0; i < sizeof types / sizeof *types; i++)
    if (strcmp(types[i].name, name) == 0)
      return &types[i];
  return NULL;
}

int nt_precedence(const char *symbol) {
  static const char *const levels[] = {"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
  for (int i = 0; i < (int)(sizeof levels / sizeof *levels); i++)
    if (nt_is_one_of(symbol, levels[i]))
      return i + 1;
  return 0;
}

const nt_type *nt_math_function(const char *name, int *arity) {
  static const char *const by_arity[] = {
      ("acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor log log10 log1p log2 "
       "logb nearbyint rint round sin sinh sqrt tan tanh tgamma trunc"),
      "atan2 copysign fdim fmax fmin fmod hypot nextafter pow remainder", "fma"};
  char stem[16];
  const int length = snprintf(stem, sizeof stem, "%s", name);
  const bool single = length > 0 && length < (int)sizeof stem && stem[length - 1] == 'f';
  if (single)
    stem[length - 1] = '\0';
  for (*arity = 1; *arity <= 3; ++*arity) {
    if (nt_is_one_of(name, by_arity[*arity - 1]))
      return nt_type_named("double");
    if (single && nt_is_one_of(stem, by_arity[*arity - 1]))
      return nt_type_named("float");
  }
  *arity = 1;
  return strcmp(name, "abs") == 0 ? nt_type_named("int") : strcmp(name, "labs") == 0 ? nt_type_named("long") : NULL;
}

static int conversion_rank(const nt_type *type) {
  return type->floating * 100 + type->bytes * 2 + type->is_unsigned;
}

const nt_type *nt_common_type(const nt_type *a, const nt_type *b) {
  const nt_type *wider = conversion_rank(a) >= conversion_rank(b) ? a : b;
  return wider->bytes < 4 ? nt_type_named("int") : wider;
}

static const nt_type *operation_type(const nt_expr *expr) {
  nt_expr *const *operand = expr->operands.at;
  if (expr->kind == NT_CHOICE)
    return nt_common_type(operand[1]->type, operand[2]->type);
  if (nt_is_one_of(expr->text, "! && || == != < <= > >="))
    return nt_type_named("int");
  const bool left_only = expr->kind == NT_UNARY || nt_is_one_of(expr->text, "<< >>");
  return nt_common_type(operand[0]->type, operand[left_only ? 0 : 1]->type);
}

nt_expr *nt_expr_create(nt_job *job, nt_expr expr) {
  expr.size = 1;
  for (int i = 0; i < expr.operands.count; i++)
    expr.size += expr.operands.at[i]->size;
  if (!expr.type)
    expr.type = operation_type(&expr);
  if (expr.size > NT_MAX_EXPRESSION) {
    nt_fail(job, expr.position, "this expression passes the limit of %d operators and operands", NT_MAX_EXPRESSION);
    expr = (nt_expr){.kind = NT_NUMBER, .type = expr.type, .text = "0", .size = 1};
  }
  return nt_duplicate(job, &expr, sizeof expr);
}

bool nt_expr_is_lazy(const nt_expr *expr) {
  return expr->kind == NT_CHOICE || (expr->kind == NT_BINARY && nt_is_one_of(expr->text, "&& ||"));
}

nt_expr *nt_expr_convert(nt_job *job, nt_expr *expr, const nt_type *type) {
  if (expr->type == type)
    return expr;
  nt_expr cast = {.kind = NT_CAST, .type = type, .position = expr->position};
  NT_PUSH(job, cast.operands, expr);
  return nt_expr_create(job, cast);
}

nt_expr *nt_expr_integer(nt_job *job, long value, nt_position position) {
  const nt_type *type = labs(value) > INT_MAX ? nt_type_named("long") : nt_type_named("int");
  nt_expr *number = NT_NEW(job, nt_expr, NT_NUMBER, type, position, nt_format(job, "%ld", labs(value)), .size = 1);
  if (value >= 0)
    return number;
  nt_expr negated = {.kind = NT_UNARY, .position = position, .text = "-"};
  NT_PUSH(job, negated.operands, number);
  return nt_expr_create(job, negated);
}

nt_expr *nt_expr_of(nt_job *job, nt_variable *scalar, nt_position position) {
  return NT_NEW(job, nt_expr, NT_VARIABLE, scalar->type, position, .variable = scalar, .size = 1);
}

nt_expr *nt_expr_binary(nt_job *job, const char *symbol, nt_expr *left, nt_expr *right) {
  nt_expr binary = {.kind = NT_BINARY, .position = left->position, .text = symbol};
  NT_PUSH(job, binary.operands, left);
  NT_PUSH(job, binary.operands, right);
  return nt_expr_create(job, binary);
}

nt_expr *nt_expr_choice(nt_job *job, nt_expr *condition, nt_expr *then, nt_expr *otherwise) {
  nt_expr choice = {.kind = NT_CHOICE, .position = condition->position};
  NT_PUSH(job, choice.operands, condition);
  NT_PUSH(job, choice.operands, then);
  NT_PUSH(job, choice.operands, otherwise);
  return nt_expr_create(job, choice);
}

bool nt_exprs_alike(const nt_expr *a, const nt_expr *b) {
  bool alike = a->kind == b->kind && a->type == b->type && a->variable == b->variable && a->level == b->level &&
               a->operands.count == b->operands.count && (!a->text || strcmp(a->text, b->text) == 0);
  for (int i = 0; alike && i < a->operands.count; i++)
    alike = nt_exprs_alike(a->operands.at[i], b->operands.at[i]);
  return alike;
}

bool nt_expr_is_constant(const nt_expr *expr, long *value) {
  long operand[2] = {0}, result;
  if (expr->type->floating || expr->type->bytes < 4 || expr->operands.count > 2)
    return false;
  for (int i = 0; i < expr->operands.count; i++)
    if (!nt_expr_is_constant(expr->operands.at[i], &operand[i]))
      return false;
  const char symbol = (char)(expr->text ? expr->text[0] : '\0');
  if (expr->kind == NT_NUMBER && symbol >= '0' && symbol <= '9')
    result = strtol(expr->text, NULL, 0);
  else if (expr->kind == NT_CAST || (expr->kind == NT_UNARY && strchr("+-", symbol)))
    result = symbol == '-' ? -operand[0] : operand[0];
  else if (expr->kind == NT_BINARY && strchr("+-", symbol))
    result = operand[0] + (symbol == '-' ? -operand[1] : operand[1]);
  else if (expr->kind == NT_BINARY && (symbol == '*' || (symbol == '/' && operand[1])))
    result = symbol == '*' ? operand[0] * operand[1] : operand[0] / operand[1];
  else
    return false;
  if (labs(result) > INT_MAX || (result < 0 && expr->type->is_unsigned))
    return false;
  *value = result;
  return true;
}

nt_syntax *nt_syntax_create(nt_job *job, nt_syntax_kind kind, nt_position position) {
  return NT_NEW(job, nt_syntax, .kind = kind, .position = position);
}

nt_syntax *nt_syntax_assignment(nt_job *job, nt_expr *target, nt_expr *value) {
  return NT_NEW(job, nt_syntax, .kind = NT_ASSIGNMENT, .position = target->position, .target = target, .value = value);
}

nt_syntax *nt_syntax_if(nt_job *job, nt_expr *condition, nt_syntax *then) {
  nt_syntax *branch = NT_NEW(job, nt_syntax, .kind = NT_IF, .position = condition->position, .condition = condition);
  NT_PUSH(job, branch->children, then);
  return branch;
}

static bool holds(const nt_expr *expr, const nt_variable *variable) {
  bool found = expr->variable == variable;
  for (int i = 0; i < expr->operands.count && !found; i++)
    found = holds(expr->operands.at[i], variable);
  return found;
}

// Which operand of a binary expression is the loop's counter, if the other does not hold it; or -1.
static int side_of_counter(const nt_syntax *loop, const nt_expr *expr) {
  for (int side = 0; expr->kind == NT_BINARY && side < 2; side++)
    if (nt_exprs_alike(expr->operands.at[side], loop->target) &&
        !holds(expr->operands.at[1 - side], loop->target->variable))
      return side;
  return -1;
}

bool nt_loop_has_step(const nt_syntax *loop, long *step) {
  const nt_expr *next = loop->next;
  const int side = side_of_counter(loop, next);
  if (side < 0 || !nt_is_one_of(next->text, side ? "+" : "+ -") ||
      !nt_expr_is_constant(next->operands.at[1 - side], step))
    return false;
  *step = next->text[0] == '-' ? -*step : *step;
  return *step != 0;
}

nt_expr *nt_loop_iterations(nt_job *job, const nt_syntax *loop) {
  const nt_expr *condition = loop->condition;
  const int side = side_of_counter(loop, condition);
  long step;
  if (side < 0 || !nt_loop_has_step(loop, &step) || condition->operands.at[1 - side]->type->floating)
    return NULL;
  const bool meets_bound = nt_is_one_of(condition->text, (step > 0) == (side == 0) ? "< <=" : "> >=");
  if (!meets_bound && !(labs(step) == 1 && strcmp(condition->text, "!=") == 0))
    return NULL;
  const nt_type *wide = nt_type_named("long");
  nt_expr *start = nt_expr_convert(job, nt_expr_convert(job, loop->value, loop->target->type), wide);
  nt_expr *bound = nt_expr_convert(job, condition->operands.at[1 - side], wide);
  nt_expr *count = step > 0 ? nt_expr_binary(job, "-", bound, start) : nt_expr_binary(job, "-", start, bound);
  const long extra = labs(step) - 1 + (meets_bound && condition->text[1] == '=');
  if (extra)
    count = nt_expr_binary(job, "+", count, nt_expr_integer(job, extra, loop->position));
  return labs(step) > 1 ? nt_expr_binary(job, "/", count, nt_expr_integer(job, labs(step), loop->position)) : count;
}

nt_variable *nt_variable_create(nt_job *job, const char *name, const nt_type *type, nt_position position) {
  return NT_NEW(job, nt_variable, .source_name = name, .type = type, .role = NT_TEMPORARY, .position = position);
}
