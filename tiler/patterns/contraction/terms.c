// Takes a statement's arithmetic and subscripts apart.
#include "tiler/analysis/conflicts.h"
#include "tiler/patterns/contraction/contraction.h"

nt_loops nt_loops_of_access(const nt_access *access) {
  nt_loops loops = 0;
  for (int level = 0; level < access->statement->depth; level++)
    loops |= (nt_loops)(isl_pw_multi_aff_involves_dims(access->index, isl_dim_in, level, 1) != isl_bool_false) << level;
  return loops;
}

static nt_loops loops_of(const nt_expr *expr) {
  if (expr->kind == NT_ACCESS)
    return nt_loops_of_access(expr->access);
  nt_loops loops = expr->kind == NT_COUNTER ? 1U << expr->level : 0;
  for (int i = 0; i < expr->operands.count; i++)
    loops |= loops_of(expr->operands.at[i]);
  return loops;
}

nt_loops nt_loops_of_factors(nt_factors factors) {
  nt_loops loops = 0;
  for (int i = 0; i < factors.count; i++)
    loops |= loops_of(factors.at[i].expr);
  return loops;
}

static void add_reads(nt_job *job, const nt_expr *expr, nt_accesses *reads) {
  if (expr->kind == NT_ACCESS)
    NT_PUSH(job, *reads, expr->access);
  for (int i = 0; expr->kind != NT_ACCESS && i < expr->operands.count; i++)
    add_reads(job, expr->operands.at[i], reads);
}

nt_accesses nt_reads_of_factors(nt_job *job, nt_factors factors) {
  nt_accesses reads = {0};
  for (int i = 0; i < factors.count; i++)
    add_reads(job, factors.at[i].expr, &reads);
  return reads;
}

static bool is_scalar(const nt_expr *expr) {
  bool scalar = expr->kind != NT_ACCESS && expr->kind != NT_COUNTER;
  for (int i = 0; scalar && i < expr->operands.count; i++)
    scalar = is_scalar(expr->operands.at[i]);
  return scalar;
}

// Whether `expr` is one of the `symbols`, in arithmetic that may be regrouped: floating-point, or integer of the
// result's width, which is exact modulo its range.
static bool regroups(const nt_expr *expr, const nt_type *result, nt_expr_kind kind, const char *symbols) {
  if (expr->kind != kind || !nt_is_one_of(expr->text, symbols) || expr->type->floating != result->floating)
    return false;
  return !is_scalar(expr) && (result->floating || (expr->type->bytes == result->bytes && expr->text[0] != '/'));
}

// Terms share their scalars, so the list is copied before it grows.
static nt_factors with_factor(nt_job *job, nt_factors factors, nt_factor factor) {
  nt_factors longer = {0};
  for (int i = 0; i <= factors.count; i++)
    NT_PUSH(job, longer, i < factors.count ? factors.at[i] : factor);
  return longer;
}

typedef struct splitter {
  nt_job *job;
  const nt_type *result;
  bool keeps_groups;
} splitter;

static void add_factors(splitter s, nt_factor factor, nt_term *term);

// One side of a product of two arrays. A group is kept whole, with its scalars, unless it holds only one array.
static void add_operand(splitter s, nt_factor operand, nt_term *term) {
  const splitter fully = {s.job, s.result, false};
  nt_term parts = {0};
  add_factors(fully, operand, &parts);
  assert(parts.factors.at); // it holds an array
  if (parts.factors.count > 1 || parts.factors.at[0].divides)
    NT_PUSH(s.job, term->factors, operand);
  else
    add_factors(fully, operand, term);
}

static void add_product(splitter s, const nt_expr *product, bool divides, nt_term *term) {
  const nt_factor left = {product->operands.at[0], false}, right = {product->operands.at[1], divides};
  const bool has_operands = s.keeps_groups && !is_scalar(left.expr) && !is_scalar(right.expr);
  (has_operands ? add_operand : add_factors)(s, left, term);
  (has_operands ? add_operand : add_factors)(s, right, term);
}

static void add_factors(splitter s, nt_factor factor, nt_term *term) {
  const nt_expr *expr = factor.expr;
  if (regroups(expr, s.result, NT_UNARY, "+ -")) {
    term->negative ^= expr->text[0] == '-';
    add_factors(s, (nt_factor){expr->operands.at[0], factor.divides}, term);
  } else if (!factor.divides && regroups(expr, s.result, NT_BINARY, "* /")) {
    add_product(s, expr, expr->text[0] == '/', term);
  } else if (is_scalar(expr)) {
    term->scalars = with_factor(s.job, term->scalars, factor);
  } else {
    NT_PUSH(s.job, term->factors, factor);
  }
}

// Only scalars are multiplied into a sum: expanding (x - y) * (x - y) would cancel digits that the source keeps.
static void add_terms(splitter s, const nt_expr *expr, nt_term term, nt_terms *terms) {
  add_factors(s, (nt_factor){expr, false}, &term);
  const nt_expr *sum = term.factors.count == 1 && !term.factors.at[0].divides ? term.factors.at[0].expr : NULL;
  nt_term part = {.negative = term.negative, .scalars = term.scalars};
  if (sum && regroups(sum, s.result, NT_BINARY, "+ -")) {
    add_terms(s, sum->operands.at[0], part, terms);
    part.negative ^= sum->text[0] == '-';
    add_terms(s, sum->operands.at[1], part, terms);
  } else if (sum && regroups(sum, s.result, NT_CALL, "fma fmaf")) {
    add_terms(s, sum->operands.at[2], part, terms);
    add_product(s, sum, false, &part);
    NT_PUSH(s.job, *terms, part);
  } else {
    NT_PUSH(s.job, *terms, term);
  }
}

static nt_terms split(nt_job *job, const nt_statement *statement, bool keeps_groups) {
  nt_terms terms = {0};
  add_terms((splitter){job, statement->write->variable->type, keeps_groups}, statement->value, (nt_term){0}, &terms);
  return terms;
}

nt_terms nt_terms_of(nt_job *job, const nt_statement *statement) {
  return split(job, statement, false);
}

nt_terms nt_grouped_terms_of(nt_job *job, const nt_statement *statement) {
  return split(job, statement, true);
}

bool nt_term_is_own_element(const nt_term *term) {
  if (term->factors.count != 1 || term->factors.at[0].divides || term->factors.at[0].expr->kind != NT_ACCESS)
    return false;
  const nt_access *read = term->factors.at[0].expr->access, *write = read->statement->write;
  const nt_type *type = write->variable->type;
  const nt_factor *scalar = term->scalars.at;
  if (type->floating && term->scalars.count &&
      (term->scalars.count > 1 || scalar->divides || nt_common_type(scalar->expr->type, type) != type))
    return false;
  return read->variable == write->variable && isl_map_is_equal(read->relation, write->relation) == isl_bool_true;
}

bool nt_access_is_linear(const nt_access *access) {
  return isl_pw_multi_aff_isa_multi_aff(access->index) == isl_bool_true &&
         isl_pw_multi_aff_involves_locals(access->index) == isl_bool_false;
}

long nt_subscript_step(const nt_access *access, int subscript, int level) {
  isl_aff *value = isl_pw_aff_as_aff(isl_pw_multi_aff_get_pw_aff(access->index, subscript));
  isl_val *coefficient = isl_aff_get_coefficient_val(value, isl_dim_in, level);
  const long step = isl_val_get_num_si(coefficient);
  isl_val_free(coefficient);
  isl_aff_free(value);
  return step;
}

const char *nt_level_stride(nt_job *job, const nt_access *access, int level) {
  nt_texts parts = {0};
  const char *pitch = "1";
  for (int s = access->variable->extents.count - 1; s >= 0; s--) {
    const long step = nt_subscript_step(access, s, level);
    if (step)
      NT_PUSH(job, parts, step == 1 ? pitch : nt_format(job, "%ldL * %s", step, nt_text_operand(job, pitch)));
    const char *extent = nt_text_of_extent(job, access->variable, s);
    pitch = strcmp(pitch, "1") == 0
                ? extent
                : nt_format(job, "(int64_t)%s * %s", nt_text_operand(job, pitch), nt_text_operand(job, extent));
  }
  return parts.count ? nt_join(job, parts, " + ") : "0";
}

nt_loops nt_loops_of_write(const nt_statement *statement) {
  return nt_loops_of_access(statement->write) | nt_outer_loops(statement->write->variable->private_depth);
}

bool nt_access_is_window(const nt_access *access) {
  for (int s = 0; nt_access_is_linear(access) && s < access->variable->extents.count; s++)
    for (int level = 0, moving = 0; level < access->statement->depth; level++)
      if (nt_subscript_step(access, s, level) && moving++)
        return true;
  return false;
}
