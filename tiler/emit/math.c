#include "tiler/emit/math.h"

#include "tiler/analysis/reductions.h"

#include <stdlib.h>
#include <string.h>

static bool has_vector_form(nt_job *job, const nt_expr *call) {
  static const char functions[] = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 expm1 fmax "
                                  "fmin hypot log log10 log1p log2 pow round sin sinh tan tanh";
  const int length = (int)strlen(call->text) - (call->type == nt_type_named("float"));
  return nt_is_one_of(nt_format(job, "%.*s", length, call->text), functions);
}

// The compiler makes a product of it, but only under the library's name.
static bool is_square(const nt_expr *call) {
  const nt_expr *exponent = call->operands.at[call->operands.count - 1];
  while (exponent->kind == NT_CAST)
    exponent = exponent->operands.at[0];
  return nt_is_one_of(call->text, "pow powf") && exponent->kind == NT_NUMBER && strtod(exponent->text, NULL) == 2;
}

static nt_expr *with_operands(nt_job *job, nt_expr model, const char *text, nt_expr *first, nt_expr *second) {
  model.text = text;
  model.operands = (nt_exprs){0};
  NT_PUSH(job, model.operands, first);
  if (second)
    NT_PUSH(job, model.operands, second);
  return nt_expr_create(job, model);
}

static bool is_zero(const nt_expr *expr) {
  long value;
  return nt_expr_is_constant(expr, &value) && value == 0;
}

// The x of `x < 0 ? -x : x` or `x > 0 ? x : -x`, for an int; else NULL. Vectors sum such differences in one
// instruction.
static nt_expr *operand_of_magnitude(nt_job *job, const nt_expr *choice) {
  nt_expr *const *operand = choice->operands.at;
  if (choice->kind != NT_CHOICE || choice->type != nt_type_named("int") || operand[0]->kind != NT_BINARY ||
      !nt_is_one_of(operand[0]->text, "< <= > >=") || !is_zero(operand[0]->operands.at[1]))
    return NULL;
  const int negative = operand[0]->text[0] == '<' ? 1 : 2;
  nt_expr *x = operand[0]->operands.at[0];
  const nt_expr *negated = operand[negative];
  const bool matches = x->type == choice->type && negated->kind == NT_UNARY && strcmp(negated->text, "-") == 0 &&
                       nt_same_value(job, negated->operands.at[0], x) && nt_same_value(job, operand[3 - negative], x);
  return matches ? x : NULL;
}

const nt_expr *nt_tuned_form(nt_job *job, const nt_expr *expr) {
  if (job->math == NT_LIBRARY_MATH)
    return expr;
  if (expr->kind == NT_CALL && job->math == NT_VECTOR_MATH && has_vector_form(job, expr) && !is_square(expr)) {
    nt_expr *call = nt_duplicate(job, expr, sizeof *expr);
    call->text = nt_format(job, "nm_vector_%s", expr->text);
    return call;
  }
  nt_expr *signed_value = job->math == NT_VECTOR_MATH ? operand_of_magnitude(job, expr) : NULL;
  if (signed_value)
    return with_operands(job, (nt_expr){.kind = NT_CALL, .type = expr->type}, "__builtin_abs", signed_value, NULL);
  const nt_expr *root = expr->kind == NT_BINARY && strcmp(expr->text, "/") == 0 ? expr->operands.at[1] : NULL;
  if (!root || root->kind != NT_CALL || !nt_is_one_of(root->text, "sqrt sqrtf") || root->type != expr->type)
    return expr;
  const char *name = nt_format(job, "%sr%s", job->math == NT_VECTOR_MATH ? "nm_" : "", root->text);
  return with_operands(job, *expr, "*", expr->operands.at[0],
                       with_operands(job, *root, name, root->operands.at[0], NULL));
}

const nt_expr *nt_running_form(nt_job *job, const nt_expr *update, nt_accesses running) {
  if (job->math != NT_VECTOR_MATH || update->kind != NT_CALL || !nt_is_one_of(update->text, "fmin fminf fmax fmaxf"))
    return update;
  nt_expr *const *operand = update->operands.at;
  NT_EACH (nt_access *const, access, running)
    for (int side = 0; side < 2; side++)
      if (operand[side]->access == *access)
        return with_operands(job, *update, nt_format(job, "nm_running_%s", update->text), operand[side],
                             operand[1 - side]);
  return update;
}
