#include "tiler/read/affine.h"

#include <isl/ilp.h>
#include <isl/local_space.h>
#include <stdlib.h>

static void *refuse(nt_affine *affine, const nt_expr *culprit, const char *reason) {
  if (!affine->culprit) {
    affine->culprit = culprit;
    affine->reason = reason;
  }
  return NULL;
}

void nt_affine_report(const nt_affine *affine, const char *what) {
  if (affine->culprit)
    nt_fail(affine->job, affine->culprit->position, "%s is not affine: %s", what, affine->reason);
}

void nt_make_sizes(const nt_expr *expr) {
  nt_variable *variable = expr->kind == NT_VARIABLE && !expr->type->floating ? expr->variable : NULL;
  if (variable && variable->role == NT_SCALAR)
    variable->role = NT_SIZE;
  NT_EACH (nt_expr *const, operand, expr->operands)
    nt_make_sizes(*operand);
}

static isl_set *universe(const nt_affine *affine) {
  return isl_set_universe(isl_set_get_space(affine->where));
}

static isl_pw_aff *constant(const nt_affine *affine, unsigned long value) {
  return isl_pw_aff_val_on_domain(universe(affine), isl_val_int_from_ui(affine->job->isl, value));
}

isl_pw_aff *nt_dimension_of(isl_set *set, int level) {
  return isl_pw_aff_var_on_domain(isl_local_space_from_space(isl_set_get_space(set)), isl_dim_set, level);
}

bool nt_holds_at_sizes_from(isl_set *set, int least) {
  isl_set *large = isl_set_copy(set);
  for (int i = 0; i < isl_set_dim(set, isl_dim_param); i++)
    large = isl_set_lower_bound_si(large, isl_dim_param, i, least);
  const bool holds = isl_set_is_empty(large) == isl_bool_false;
  isl_set_free(large);
  return holds;
}

static bool is_constant(isl_pw_aff *value) {
  return isl_pw_aff_n_piece(value) == 1 && isl_pw_aff_is_cst(value) == isl_bool_true;
}

static bool is_positive_constant(isl_pw_aff *value) {
  isl_set *positive = isl_pw_aff_pos_set(isl_pw_aff_copy(value));
  const bool result = is_constant(value) && isl_set_is_empty(positive) == isl_bool_false;
  isl_set_free(positive);
  return result;
}

static isl_pw_aff *variable_value(nt_affine *affine, const nt_expr *expr) {
  nt_variable *variable = expr->variable;
  if (variable->is_inner)
    return refuse(affine, expr,
                  nt_format(affine->job,
                            variable->is_counter ? "the loop of '%s' has no affine bounds" : "it reads '%s'",
                            variable->source_name));
  if (variable->definition && (affine->named_nodes += variable->definition->size) > NT_MAX_EXPRESSION)
    return refuse(
        affine, expr,
        nt_format(affine->job, "the locals in it pass the limit of %d operators and operands", NT_MAX_EXPRESSION));
  if (variable->definition)
    return nt_affine_value(affine, variable->definition);
  if (variable->role != NT_SIZE && affine->known_sizes)
    return refuse(affine, expr, "it is no size");
  variable->role = NT_SIZE;
  return isl_pw_aff_param_on_domain_id(universe(affine), isl_id_alloc(affine->job->isl, variable->name, NULL));
}

static isl_val *greatest(__isl_take isl_pw_aff *value) {
  isl_multi_val *all = isl_pw_multi_aff_max_multi_val(isl_pw_multi_aff_from_pw_aff(value));
  isl_val *only = isl_multi_val_get_at(all, 0);
  isl_multi_val_free(all);
  return only;
}

bool nt_is_number(isl_pw_aff *value, int most, int *number) {
  isl_val *low = isl_val_neg(greatest(isl_pw_aff_neg(isl_pw_aff_copy(value)))),
          *high = greatest(isl_pw_aff_copy(value));
  const bool found =
      isl_val_eq(low, high) == isl_bool_true && isl_val_cmp_si(low, -most) >= 0 && isl_val_cmp_si(low, most) <= 0;
  if (found)
    *number = (int)isl_val_get_num_si(low);
  isl_val_free(low);
  isl_val_free(high);
  return found;
}

// -1 unless it is one number, from 0 to INT32_MAX.
static long small_constant(isl_pw_aff *value) {
  int number;
  return is_constant(value) && nt_is_number(value, INT32_MAX, &number) && number >= 0 ? number : -1;
}

static bool counts(isl_pw_aff *value) {
  return isl_pw_aff_involves_dims(value, isl_dim_in, 0, isl_pw_aff_dim(value, isl_dim_in)) != isl_bool_false;
}

// Where an unsigned value has gone below 0, as `i - 1` does on a first iteration, and so is huge to C. Sizes alone are
// taken not to wrap.
static isl_set *wrapped(const nt_affine *affine, isl_pw_aff *value) {
  isl_set *negative = isl_pw_aff_pos_set(isl_pw_aff_neg(isl_pw_aff_copy(value)));
  isl_set *reached = nt_keep(affine->job, isl_set_intersect(isl_set_copy(negative), isl_set_copy(affine->where)));
  if ((counts(value) || is_constant(value)) && nt_holds_at_sizes_from(reached, 1))
    return negative;
  isl_set_free(negative);
  return isl_set_empty(isl_set_get_space(affine->where));
}

// A wrapped quotient stays negative, which stands for huge.
static isl_pw_aff *divided(const nt_affine *affine, const nt_expr *expr, isl_pw_aff *left, isl_pw_aff *right) {
  if (!expr->type->is_unsigned)
    return expr->text[0] == '/' ? isl_pw_aff_tdiv_q(left, right) : isl_pw_aff_tdiv_r(left, right);
  if (expr->text[0] == '/')
    return isl_pw_aff_floor(isl_pw_aff_div(left, right));
  isl_val *divisor = greatest(right);
  isl_val *range = isl_val_2exp(isl_val_int_from_si(affine->job->isl, 8L * expr->type->bytes));
  isl_pw_aff *shift = isl_pw_aff_scale_val(isl_set_indicator_function(wrapped(affine, left)),
                                           isl_val_mod(range, isl_val_copy(divisor)));
  return isl_pw_aff_mod_val(isl_pw_aff_add(left, shift), divisor);
}

// The power of two by which a shift or a mask scales or divides; 0 if there is none.
static long power_in(const nt_expr *expr, isl_pw_aff *right) {
  const long number = small_constant(right);
  if (expr->text[0] == '&')
    return (number & (number + 1)) == 0 ? number + 1 : 0;
  return number >= 0 && number < 31 ? 1L << number : 0;
}

static isl_pw_aff *bitwise(const nt_expr *expr, isl_pw_aff *left, isl_pw_aff *right) {
  isl_val *power = isl_val_int_from_si(isl_pw_aff_get_ctx(left), power_in(expr, right));
  isl_pw_aff_free(right);
  return expr->text[0] == '&'   ? isl_pw_aff_mod_val(left, power)
         : expr->text[0] == '<' ? isl_pw_aff_scale_val(left, power)
                                : isl_pw_aff_floor(isl_pw_aff_scale_down_val(left, power));
}

static bool involves_size(isl_pw_aff *value, isl_id *size) {
  return isl_pw_aff_involves_param_id(value, size) == isl_bool_true;
}

// Where dividend >= times * divisor.
static isl_set *reaches(isl_pw_aff *dividend, long times, isl_pw_aff *divisor) {
  isl_val *factor = isl_val_int_from_si(isl_pw_aff_get_ctx(divisor), times);
  return isl_pw_aff_ge_set(isl_pw_aff_copy(dividend), isl_pw_aff_scale_val(isl_pw_aff_copy(divisor), factor));
}

// Whether the set has a point where the divisor is large, and what the dividend adds of other sizes is 0.
static bool holds_without_shifts(nt_job *job, isl_set *points, isl_pw_aff *dividend, isl_pw_aff *divisor) {
  isl_set *plain = isl_set_copy(points);
  for (int i = 0; i < isl_set_dim(points, isl_dim_param); i++) {
    isl_id *size = nt_keep(job, isl_set_get_dim_id(points, isl_dim_param, i));
    if (involves_size(dividend, size) && !involves_size(divisor, size))
      plain = isl_set_fix_si(plain, isl_dim_param, i, 0);
  }
  isl_pw_aff *excess =
      isl_pw_aff_add_constant_val(isl_pw_aff_copy(divisor), isl_val_int_from_si(job->isl, -NT_LARGE_SIZE));
  return isl_set_is_empty(nt_keep(job, isl_set_intersect(plain, isl_pw_aff_nonneg_set(excess)))) != isl_bool_true;
}

isl_pw_aff *nt_few_wraps(nt_affine *affine, isl_pw_aff *dividend, isl_pw_aff *divisor, nt_rounding rounding) {
  enum { MOST = 2 };
  nt_job *job = affine->job;
  int first = MOST, last = -1;
  for (int q = rounding == NT_UNSIGNED ? 0 : -1; q <= MOST; q++) {
    isl_set *piece = isl_set_subtract(reaches(dividend, q, divisor), reaches(dividend, q + 1, divisor));
    if (nt_holds_at_sizes_from(nt_keep(job, isl_set_intersect(piece, isl_set_copy(affine->where))), NT_LARGE_SIZE)) {
      first = q < first ? q : first;
      last = q;
    }
  }
  isl_set *covered = isl_set_subtract(reaches(dividend, first, divisor), reaches(dividend, last + 1, divisor));
  if (rounding == NT_TRUNCATE) // -n % n is 0
    covered = isl_set_intersect(
        covered, isl_pw_aff_pos_set(isl_pw_aff_add(isl_pw_aff_copy(dividend), isl_pw_aff_copy(divisor))));
  isl_set *beyond = nt_keep(job, isl_set_subtract(isl_set_copy(affine->where), covered));
  if (first > last || counts(divisor) || holds_without_shifts(job, beyond, dividend, divisor))
    return NULL;
  isl_set *valid = isl_set_subtract(isl_set_copy(affine->scop->valid_sizes), isl_set_params(isl_set_copy(beyond)));
  affine->scop->valid_sizes = nt_keep(job, isl_set_coalesce(valid));
  first = rounding == NT_TRUNCATE && first < 0 ? 0 : first;
  isl_pw_aff *quotient = isl_pw_aff_val_on_domain(universe(affine), isl_val_int_from_si(job->isl, first));
  for (int q = first + 1; q <= last; q++)
    quotient = isl_pw_aff_add(quotient, isl_set_indicator_function(reaches(dividend, q, divisor)));
  return isl_pw_aff_coalesce(quotient);
}

static bool derives_alike(const nt_derivation *a, nt_derivation b) {
  for (int swaps = 0; strcmp(a->symbol, b.symbol) == 0 && swaps <= (b.symbol[0] == '*'); swaps++)
    if (isl_pw_aff_is_equal(a->left, swaps ? b.right : b.left) == isl_bool_true &&
        isl_pw_aff_is_equal(a->right, swaps ? b.left : b.right) == isl_bool_true)
      return true;
  return false;
}

static isl_pw_aff *derived_size(nt_affine *affine, const nt_expr *expr, isl_pw_aff *left, isl_pw_aff *right) {
  nt_job *job = affine->job;
  nt_variables *invariants = &affine->scop->invariants;
  const nt_derivation derivation = {expr->text, nt_keep(job, isl_pw_aff_project_domain_on_params(left)),
                                    nt_keep(job, isl_pw_aff_project_domain_on_params(right))};
  nt_variable *size = NULL;
  int number = 0;
  NT_EACH (nt_variable *const, known, *invariants) {
    size = (*known)->derivation && derives_alike((*known)->derivation, derivation) ? *known : size;
    number += (*known)->derivation != NULL;
  }
  if (!size) {
    const char *name = nt_format(job, "nm_size%d", number);
    size = NT_NEW(job, nt_variable, name, name, name, nt_type_named("long"), NT_SIZE, expr->position,
                  .derivation = nt_duplicate(job, &derivation, sizeof derivation));
    NT_PUSH(job, *invariants, size);
  }
  return isl_pw_aff_param_on_domain_id(universe(affine), isl_id_alloc(job->isl, size->name, NULL));
}

static isl_pw_aff *arithmetic(nt_affine *affine, const nt_expr *expr) {
  isl_pw_aff *left = nt_affine_value(affine, expr->operands.at[0]);
  isl_pw_aff *right = nt_affine_value(affine, expr->operands.at[1]);
  const char *reason = nt_format(affine->job, "it uses '%s'", expr->text);
  isl_pw_aff *wraps = NULL;
  switch (left && right ? expr->text[0] : '\0') {
  case '+':
    return isl_pw_aff_add(left, right);
  case '-':
    return isl_pw_aff_sub(left, right);
  case '*':
    if (is_constant(left) || is_constant(right))
      return isl_pw_aff_mul(left, right);
    reason = "it multiplies two variables";
    break;
  case '/':
  case '%':
    if (is_positive_constant(right))
      return divided(affine, expr, left, right);
    reason = "it divides by something other than a positive constant";
    if (expr->text[0] == '%' && counts(left))
      wraps = nt_few_wraps(affine, left, right, expr->type->is_unsigned ? NT_UNSIGNED : NT_TRUNCATE);
    if (wraps)
      return isl_pw_aff_sub(left, isl_pw_aff_mul(wraps, right));
    break;
  case '<':
  case '>':
  case '&':
    if (power_in(expr, right))
      return bitwise(expr, left, right);
    break;
  default:
    break;
  }
  if (left && right && affine->derives_sizes && !counts(left) && !counts(right))
    return derived_size(affine, expr, left, right);
  isl_pw_aff_free(left);
  isl_pw_aff_free(right);
  return refuse(affine, expr, reason);
}

static isl_pw_aff *choice(nt_affine *affine, const nt_expr *expr) {
  isl_pw_aff *holds = isl_set_indicator_function(nt_affine_condition(affine, expr->operands.at[0]));
  isl_pw_aff *then = nt_affine_value(affine, expr->operands.at[1]);
  isl_pw_aff *otherwise = nt_affine_value(affine, expr->operands.at[2]);
  if (holds && then && otherwise)
    return isl_pw_aff_cond(holds, then, otherwise);
  isl_pw_aff_free(holds);
  isl_pw_aff_free(then);
  return isl_pw_aff_free(otherwise);
}

static isl_pw_aff *magnitude(__isl_take isl_pw_aff *value) {
  return value ? isl_pw_aff_max(isl_pw_aff_neg(isl_pw_aff_copy(value)), value) : NULL;
}

static bool is_logical(const nt_expr *expr) {
  return (expr->kind == NT_BINARY || expr->kind == NT_UNARY) && nt_is_one_of(expr->text, "! && || == != < <= > >=");
}

isl_pw_aff *nt_affine_value(nt_affine *affine, const nt_expr *expr) {
  if (affine->culprit || nt_job_failed(affine->job))
    return NULL;
  if (expr->kind == NT_ACCESS)
    return refuse(affine, expr, nt_format(affine->job, "it reads '%s'", expr->access->variable->source_name));
  if (expr->type->floating)
    return refuse(affine, expr, "it is not an integer");
  if (is_logical(expr))
    return isl_set_indicator_function(nt_affine_condition(affine, expr));
  switch (expr->kind) {
  case NT_NUMBER:
    if (!strchr("0123456789", expr->text[0]))
      return refuse(affine, expr, "it is not a plain number");
    return constant(affine, strtoul(expr->text, NULL, 0));
  case NT_COUNTER:
    return nt_dimension_of(affine->where, expr->level);
  case NT_VARIABLE:
    return variable_value(affine, expr);
  case NT_CAST:
    if (expr->type->bytes < 4)
      return refuse(affine, expr, "the conversion to a narrow type may wrap");
    return nt_affine_value(affine, expr->operands.at[0]);
  case NT_UNARY:
    if (expr->text[0] == '~')
      return refuse(affine, expr, "it uses '~'");
    return expr->text[0] == '-' ? isl_pw_aff_neg(nt_affine_value(affine, expr->operands.at[0]))
                                : nt_affine_value(affine, expr->operands.at[0]);
  case NT_BINARY:
    return arithmetic(affine, expr);
  case NT_CHOICE:
    return choice(affine, expr);
  default: // abs or labs
    return magnitude(nt_affine_value(affine, expr->operands.at[0]));
  }
}

typedef isl_set *comparison(isl_pw_aff *, isl_pw_aff *);

// In an unsigned comparison, one side that has wrapped alone is the larger, where plain integers make it the smaller.
static isl_set *compared(nt_affine *affine, const nt_expr *expr, comparison *compare) {
  nt_expr *const *operand = expr->operands.at;
  isl_pw_aff *left = nt_keep(affine->job, nt_affine_value(affine, operand[0]));
  isl_pw_aff *right = nt_keep(affine->job, nt_affine_value(affine, operand[1]));
  isl_set *holds = compare(isl_pw_aff_copy(left), isl_pw_aff_copy(right));
  if (!holds || !nt_common_type(operand[0]->type, operand[1]->type)->is_unsigned)
    return holds;
  isl_set *in_left = wrapped(affine, left), *in_right = wrapped(affine, right);
  isl_set *in_both = isl_set_intersect(isl_set_copy(in_left), isl_set_copy(in_right));
  isl_set *in_one = isl_set_subtract(isl_set_union(in_left, in_right), in_both);
  isl_set *reversed = isl_set_intersect(compare(isl_pw_aff_copy(right), isl_pw_aff_copy(left)), isl_set_copy(in_one));
  return isl_set_union(isl_set_subtract(holds, in_one), reversed);
}

isl_set *nt_affine_condition(nt_affine *affine, const nt_expr *expr) {
  static const struct {
    const char *symbol;
    comparison *compare;
  } comparisons[] = {{"==", isl_pw_aff_eq_set}, {"!=", isl_pw_aff_ne_set}, {"<", isl_pw_aff_lt_set},
                     {"<=", isl_pw_aff_le_set}, {">", isl_pw_aff_gt_set},  {">=", isl_pw_aff_ge_set}};
  if (!is_logical(expr))
    return isl_pw_aff_non_zero_set(nt_affine_value(affine, expr));
  nt_expr *const *operand = expr->operands.at;
  for (size_t i = 0; i < sizeof comparisons / sizeof *comparisons; i++)
    if (strcmp(expr->text, comparisons[i].symbol) == 0)
      return isl_set_coalesce(compared(affine, expr, comparisons[i].compare));
  isl_set *first = nt_affine_condition(affine, operand[0]);
  if (expr->kind == NT_UNARY)
    return isl_set_complement(first);
  isl_set *second = nt_affine_condition(affine, operand[1]);
  return isl_set_coalesce(expr->text[0] == '&' ? isl_set_intersect(first, second) : isl_set_union(first, second));
}
