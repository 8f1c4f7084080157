#include "tiler/read/syntax.h"

#include <limits.h>
#include <stdio.h>

const nt_type *nt_type_named(const char *name) {
  static const nt_type types[] = {
      {"double", 8, true, false},
      {"float", 4, true, false},
      {"long", 8, false, false},
      {"unsigned long", 8, false, true},
      {"int", 4, false, false},
      {"unsigned", 4, false, true},
      {"short", 2, false, false},
      {"unsigned short", 2, false, true},
      {"signed char", 1, false, false},
      {"unsigned char", 1, false, true},
      {"char", 1, false, CHAR_MIN == 0},
      {"long long", 8, false, false},
      {"unsigned long long", 8, false, true},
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
