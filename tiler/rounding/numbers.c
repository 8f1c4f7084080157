// Writes an expression one operation a line, each a function of runtime/nestmark/rounding.h.
#include "tiler/rounding/rounding.h"

#include <math.h>
#include <stdlib.h>

typedef struct number_writer {
  const nt_tracking *tracking;
  nt_job *job;
  int count; // of the names given
} number_writer;

const char *nt_cells_name(nt_job *job, const nt_variable *variable) {
  return nt_format(job, "nm_cells_%s", variable->name);
}

bool nt_has_narrow_cells(const nt_variable *variable) {
  return variable->dimensions.count && variable->type == nt_type_named("float");
}

const char *nt_cell_arguments(nt_job *job, const nt_expr *reference) {
  const char *cell = nt_cells_name(job, reference->variable);
  if (reference->operands.count)
    cell = nt_format(job, "%s[%s]", cell, nt_text_of_reference(job, reference, NULL));
  return nt_format(job, "%s, %s", cell, nt_has_narrow_cells(reference->variable) ? "true" : "false");
}

const char *nt_precision_of(const nt_type *type) {
  return !type->floating ? "NM_IN_INTEGERS" : type->bytes == 4 ? "NM_IN_FLOAT" : "NM_IN_DOUBLE";
}

static nt_number write_expr(number_writer *w, const nt_expr *expr, nt_code *block);

static nt_number define(number_writer *w, const nt_type *type, const char *initial, nt_code *block) {
  const char *name = nt_format(w->job, "nm_%d", ++w->count);
  NT_ADD_LINE(w->job, block, "nm_number %s = %s;", name, initial);
  return (nt_number){name, nt_format(w->job, "(%s)%s.value", type->name, name)};
}

#define DEFINE(w, type, block, ...) define(w, type, nt_format((w)->job, __VA_ARGS__), block)

static bool is_power_of_two(const nt_expr *expr) {
  if (expr->kind == NT_UNARY && strcmp(expr->text, "-") == 0)
    return is_power_of_two(expr->operands.at[0]);
  int exponent;
  return expr->kind == NT_NUMBER && frexp(strtod(expr->text, NULL), &exponent) == 0.5;
}

static bool is_addition(const nt_expr *expr) {
  return expr->kind == NT_BINARY && nt_is_one_of(expr->text, "+ -");
}

// The additions of one type that an expression begins with. `magnitudes` receives those of their terms.
static nt_number write_additions(number_writer *w, const nt_expr *expr, const nt_type *type, nt_texts *magnitudes,
                                 nt_code *block) {
  if (!is_addition(expr) || expr->type != type) {
    const nt_number term = write_expr(w, expr, block);
    NT_PUSH(w->job, *magnitudes, nt_format(w->job, "fabs(%s.value)", term.number));
    return term;
  }
  const nt_number x = write_additions(w, expr->operands.at[0], type, magnitudes, block);
  const nt_number y = write_additions(w, expr->operands.at[1], type, magnitudes, block);
  return DEFINE(w, type, block, "nm_%s(%s, %s %s %s, %s, %s)", expr->text[0] == '+' ? "sum" : "difference",
                nt_precision_of(type), x.value, expr->text, y.value, x.number, y.number);
}

static nt_number write_sum(number_writer *w, const nt_expr *expr, nt_code *block) {
  nt_texts magnitudes = {0};
  const nt_number sum = write_additions(w, expr, expr->type, &magnitudes, block);
  return DEFINE(w, expr->type, block, "nm_rounded_sum(&nm_own, %s, %s, %d, %s)", nt_precision_of(expr->type),
                sum.number, magnitudes.count, nt_join(w->job, magnitudes, " + "));
}

static nt_number write_binary(number_writer *w, const nt_expr *expr, nt_code *block) {
  const nt_type *type = expr->type;
  const char *symbol = expr->text;
  const nt_number x = write_expr(w, expr->operands.at[0], block);
  const nt_number y = write_expr(w, expr->operands.at[1], block);
  const char *value = nt_format(w->job, "%s %s %s", x.value, symbol, y.value);
  const bool multiplies = strcmp(symbol, "*") == 0;
  if (!multiplies && !type->floating) {
    const char *function = nt_is_one_of(symbol, "== != < <= > >=") ? "nm_compared" : "nm_exact_or_unknown";
    return DEFINE(w, type, block, "%s(%s, %s, %s)", function, value, x.number, y.number);
  }
  if (multiplies && is_power_of_two(expr->operands.at[0]))
    return DEFINE(w, type, block, "nm_scaled(%s, %s, %s)", value, x.value, y.number);
  if (is_power_of_two(expr->operands.at[1]))
    return DEFINE(w, type, block, "nm_scaled(%s, 1.0 %s %s, %s)", value, symbol, y.value, x.number);
  return DEFINE(w, type, block, "nm_%s(&nm_own, %s, %s, %s, %s)", multiplies ? "multiplied" : "quotient",
                nt_precision_of(type), value, x.number, y.number);
}

typedef struct call {
  const char *function; // for doubles
  bool is_smooth;
  nt_number arguments[3];
  int count;
} call;

// The call in double, with `shift` after one argument.
static const char *shifted(nt_job *job, const call *c, int moved, const char *shift) {
  nt_texts arguments = {0};
  for (int i = 0; i < c->count; i++)
    NT_PUSH(job, arguments, nt_format(job, "%s.value%s", c->arguments[i].number, i == moved ? shift : ""));
  return nt_format(job, "%s(%s)", c->function, nt_join(job, arguments, ", "));
}

// Passes the arguments' errors on to the result, by calling the function on either side of each.
static nt_number write_probes(number_writer *w, const call *c, nt_number result, nt_code *block) {
  nt_job *job = w->job;
  for (int i = 0; i < c->count; i++) {
    const char *x = c->arguments[i].number;
    const char *probe = nt_format(job, "%s(%s)", c->is_smooth ? "nm_probe" : "nm_reach", x);
    if (nt_is_one_of(c->function, "sin cos tan fmod remainder"))
      probe = nt_format(job, "nm_within_period(%s)", probe);
    nt_code *probing = nt_code_block(job, true);
    NT_ADD_LINE(job, probing, "const double nm_h = %s;", probe);
    NT_ADD_LINE(job, probing, "const double nm_rise = nm_change(nm_h, %s, %s, %s);", shifted(job, c, i, " - nm_h"),
                shifted(job, c, i, ""), shifted(job, c, i, " + nm_h"));
    if (c->is_smooth)
      NT_ADD_LINE(job, probing, "%s = nm_with_operand(%s, nm_rise / nm_h, %s);", result.number, result.number, x);
    else
      NT_ADD_LINE(job, probing, "%s = nm_with_jump(%s, nm_rise);", result.number, result.number);
    nt_code_add(job, block, nt_code_if(job, nt_format(job, "!nm_is_exact(%s)", x), probing, NULL));
  }
  return result;
}

static nt_number write_call(number_writer *w, const nt_expr *expr, nt_code *block) {
  nt_job *job = w->job;
  const nt_function_kind kind = nt_kind_of_function(expr);
  call c = {nt_wide_function(job, expr), kind == NT_SMOOTH, .count = expr->operands.count};
  nt_texts values = {0};
  for (int i = 0; i < c.count; i++) {
    c.arguments[i] = write_expr(w, expr->operands.at[i], block);
    NT_PUSH(job, values, c.arguments[i].value);
  }
  const char *value = nt_format(job, "%s(%s)", expr->text, nt_join(job, values, ", "));
  const char *precision = nt_precision_of(expr->type);
  const nt_number *x = c.arguments;
  switch (kind) {
  case NT_MAGNITUDE:
    return DEFINE(w, expr->type, block, "nm_scaled(%s, copysign(1, %s), %s)", value, x[0].value, x[0].number);
  case NT_EXTREME:
    return DEFINE(w, expr->type, block, "nm_extreme(%s, %s, %s)", value, x[0].number, x[1].number);
  case NT_FUSED: {
    const nt_number product = DEFINE(w, expr->type, block, "nm_multiplied(&nm_own, %s, (double)%s * %s, %s, %s)",
                                     precision, x[0].value, x[1].value, x[0].number, x[1].number);
    return DEFINE(w, expr->type, block, "nm_rounded_sum(&nm_own, %s, nm_sum(%s, %s, %s, %s), 2, 0)", precision,
                  precision, value, product.number, x[2].number);
  }
  case NT_STEPPED:
    return write_probes(w, &c, DEFINE(w, expr->type, block, "nm_exact(%s)", value), block);
  default:
    return write_probes(w, &c, DEFINE(w, expr->type, block, "nm_approximate(%s, %s)", precision, value), block);
  }
}

static nt_number write_cast(number_writer *w, const nt_expr *expr, nt_code *block) {
  const nt_type *from = expr->operands.at[0]->type;
  const nt_number x = write_expr(w, expr->operands.at[0], block);
  const char *value = nt_format(w->job, "(%s)%s", expr->type->name, x.value);
  if (from->floating && !expr->type->floating)
    return write_probes(w, &(call){"trunc", false, {x}, 1}, DEFINE(w, expr->type, block, "nm_exact(%s)", value), block);
  if (expr->type == nt_type_named("float"))
    return DEFINE(w, expr->type, block, "nm_narrowed(%s, %s)", value, x.number);
  return DEFINE(w, expr->type, block, "nm_scaled(%s, 1, %s)", value, x.number);
}

static nt_number write_unary(number_writer *w, const nt_expr *expr, nt_code *block) {
  if (strcmp(expr->text, "!") == 0)
    return write_expr(w, nt_expr_binary(w->job, "==", expr->operands.at[0], nt_expr_integer(w->job, 0, expr->position)),
                      block);
  const nt_number x = write_expr(w, expr->operands.at[0], block);
  return DEFINE(w, expr->type, block, "nm_scaled(%s%s, %d, %s)", expr->text, x.value,
                strcmp(expr->text, "+") == 0 ? 1 : -1, x.number);
}

static void add_hazards(nt_job *job, const nt_expr *expr, nt_texts *conditions) {
  if (expr->kind == NT_BINARY && !expr->type->floating && nt_is_one_of(expr->text, "/ %") &&
      expr->operands.at[1]->kind != NT_NUMBER)
    NT_PUSH(job, *conditions, "false");
  for (int i = 0; i < expr->operands.count; i++) {
    add_hazards(job, expr->operands.at[i], conditions);
    const nt_variable *array = expr->variable;
    if (array)
      NT_PUSH(job, *conditions,
              nt_format(job, "nm_is_index(%s, %s)", nt_text_of_expr(job, expr->operands.at[i], NULL),
                        array->is_flat ? nt_text_of_length(job, array) : nt_text_of_extent(job, array, i)));
  }
}

const char *nt_text_of_safety(nt_job *job, const nt_expr *expr) {
  nt_texts conditions = {0};
  add_hazards(job, expr, &conditions);
  return conditions.count ? nt_join(job, conditions, " && ") : "true";
}

// Where rounding could decide the condition the other way, both arms are computed, and their gap is part of the error.
static nt_number write_choice(number_writer *w, const nt_type *type, const nt_expr *condition, nt_expr *const arms[2],
                              nt_code *block) {
  nt_job *job = w->job;
  const nt_number test = write_expr(w, condition, block);
  const char *doubt = nt_format(job, "nm_doubt%d", ++w->count);
  NT_ADD_LINE(job, block, "const bool %s = nm_may_cross(%s, nm_exact(0));", doubt, test.number);
  nt_number results[2];
  for (int i = 0; i < 2; i++) {
    results[i] = define(w, type, "nm_exact(INFINITY)", block); // the gap to an arm that is not computed
    nt_code *arm = nt_code_block(job, true);
    const nt_number computed = write_expr(w, nt_expr_convert(job, arms[i], type), arm);
    NT_ADD_LINE(job, arm, "%s = %s;", results[i].number, computed.number);
    const char *taken = nt_format(job, "%s%s", i ? "!" : "", test.value);
    nt_code_add(
        job, block,
        nt_code_if(job, nt_format(job, "%s || (%s && %s)", taken, doubt, nt_text_of_safety(job, arms[i])), arm, NULL));
  }
  return DEFINE(w, type, block, "nm_chosen(%s != 0, %s, %s, %s)", test.value, doubt, results[0].number,
                results[1].number);
}

static nt_number write_logic(number_writer *w, const nt_expr *expr, nt_code *block) {
  nt_job *job = w->job;
  const bool is_and = strcmp(expr->text, "&&") == 0;
  nt_expr *arms[2];
  arms[!is_and] = nt_expr_binary(job, "!=", expr->operands.at[1], nt_expr_integer(job, 0, expr->position));
  arms[is_and] = nt_expr_integer(job, is_and ? 0 : 1, expr->position);
  return write_choice(w, expr->type, expr->operands.at[0], arms, block);
}

static nt_number write_load(number_writer *w, const nt_expr *expr, nt_code *block) {
  const nt_number x = DEFINE(w, expr->type, block, "nm_load_cell(&nm_own, %s)", nt_cell_arguments(w->job, expr));
  // A harness may fill the cells of an unsigned array with the signed values of the same bits.
  if (expr->type->is_unsigned)
    NT_ADD_LINE(w->job, block, "%s.value += %s.value < 0 ? 0x1p%d : 0;", x.number, x.number, 8 * expr->type->bytes);
  return x;
}

static nt_number write_expr(number_writer *w, const nt_expr *expr, nt_code *block) {
  if (!nt_is_tracked(w->tracking, expr)) {
    const char *value = nt_format(w->job, "(%s)", nt_text_of_expr(w->job, expr, NULL));
    return (nt_number){nt_format(w->job, "nm_exact%s", value), value};
  }
  switch (expr->kind) {
  case NT_VARIABLE:
    return write_load(w, expr, block);
  case NT_UNARY:
    return write_unary(w, expr, block);
  case NT_CAST:
    return write_cast(w, expr, block);
  case NT_CALL:
    return write_call(w, expr, block);
  case NT_CHOICE:
    return write_choice(w, expr->type, expr->operands.at[0], expr->operands.at + 1, block);
  default:
    if (is_addition(expr))
      return write_sum(w, expr, block);
    return nt_expr_is_lazy(expr) ? write_logic(w, expr, block) : write_binary(w, expr, block);
  }
}

nt_number nt_write_number(const nt_tracking *tracking, const nt_expr *expr, nt_code *block) {
  return write_expr(&(number_writer){tracking, tracking->job, 0}, expr, block);
}
