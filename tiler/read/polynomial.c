#include "tiler/read/polynomial.h"

#include <stdlib.h>

enum { MAX_TERMS = 128 };
static const long max_coefficient = 1L << 48;

static int compare_terms(const nt_term *a, const nt_term *b) {
  int difference = a->degree - b->degree;
  for (int i = 0; i < a->degree && !difference; i++)
    difference = b->factors[i] - a->factors[i];
  return difference;
}

static long product_of(nt_ring *ring, long a, long b) {
  ring->overflows |= b && labs(a) > max_coefficient / labs(b);
  return ring->overflows ? 0 : a * b;
}

static nt_polynomial of_term(nt_ring *ring, nt_term term) {
  nt_polynomial polynomial = {0};
  if (term.coefficient)
    NT_PUSH(ring->job, polynomial, term);
  return polynomial;
}

nt_polynomial nt_polynomial_of_number(nt_ring *ring, long number) {
  return of_term(ring, (nt_term){.coefficient = number});
}

nt_polynomial nt_polynomial_add(nt_ring *ring, nt_polynomial a, long scale, nt_polynomial b) {
  nt_polynomial sum = {0};
  for (int i = 0, k = 0; (i < a.count || k < b.count) && !ring->overflows;) {
    const int order = i == a.count ? -1 : k == b.count ? 1 : compare_terms(&a.at[i], &b.at[k]);
    nt_term term = order >= 0 ? a.at[i] : b.at[k];
    term.coefficient = order >= 0 ? a.at[i++].coefficient : 0;
    term.coefficient += order <= 0 ? product_of(ring, scale, b.at[k++].coefficient) : 0;
    if (term.coefficient)
      NT_PUSH(ring->job, sum, term);
    ring->overflows |= sum.count > MAX_TERMS || labs(term.coefficient) > max_coefficient;
  }
  return sum;
}

static nt_term multiply_terms(nt_ring *ring, const nt_term *a, const nt_term *b) {
  ring->overflows |= a->degree + b->degree > NT_MAX_DEGREE;
  nt_term term = {.coefficient = product_of(ring, a->coefficient, b->coefficient)};
  for (int i = 0, k = 0; !ring->overflows && (i < a->degree || k < b->degree);)
    term.factors[term.degree++] =
        k == b->degree || (i < a->degree && a->factors[i] < b->factors[k]) ? a->factors[i++] : b->factors[k++];
  return term;
}

nt_polynomial nt_polynomial_multiply(nt_ring *ring, nt_polynomial a, nt_polynomial b) {
  nt_polynomial product = {0};
  NT_EACH (const nt_term, x, a) {
    nt_polynomial row = {0};
    NT_EACH (const nt_term, y, b)
      NT_PUSH(ring->job, row, multiply_terms(ring, x, y));
    product = nt_polynomial_add(ring, product, 1, row);
  }
  return product;
}

// A number is divided as far as it can be; the coefficient of the quotient is 0 if that is not at all.
static nt_term divide_terms(const nt_term *a, const nt_term *b) {
  nt_term quotient = {.coefficient = a->coefficient / b->coefficient};
  int k = 0;
  for (int i = 0; i < a->degree; i++)
    if (k < b->degree && a->factors[i] == b->factors[k])
      k++;
    else
      quotient.factors[quotient.degree++] = a->factors[i];
  return k == b->degree && (a->degree == 0 || a->coefficient % b->coefficient == 0) ? quotient : (nt_term){0};
}

nt_polynomial nt_polynomial_divide(nt_ring *ring, nt_polynomial dividend, nt_polynomial divisor, nt_polynomial *rest) {
  nt_polynomial quotient = {0};
  for (int i = 0; divisor.count && i < dividend.count && !ring->overflows;) {
    const nt_polynomial part = of_term(ring, divide_terms(&dividend.at[i], &divisor.at[0]));
    quotient = nt_polynomial_add(ring, quotient, 1, part);
    dividend = nt_polynomial_add(ring, dividend, -1, nt_polynomial_multiply(ring, part, divisor));
    i += !part.count;
  }
  *rest = dividend;
  return quotient;
}

bool nt_expr_varies(const nt_expr *expr) {
  bool varies = expr->kind == NT_COUNTER || expr->kind == NT_ACCESS || (expr->variable && expr->variable->is_inner);
  NT_EACH (nt_expr *const, operand, expr->operands)
    varies = varies || nt_expr_varies(*operand);
  return varies;
}

bool nt_is_ring_operation(const nt_expr *expr) {
  if (expr->type->floating || expr->type->bytes < 4)
    return false;
  return expr->kind == NT_CAST
             ? !expr->operands.at[0]->type->floating
             : (expr->kind == NT_UNARY || expr->kind == NT_BINARY) && nt_is_one_of(expr->text, "+ - *");
}

static nt_polynomial of_unknown(nt_ring *ring, const nt_expr *expr) {
  int number = 0;
  while (number < ring->unknowns.count && !nt_exprs_alike(ring->unknowns.at[number], expr))
    number++;
  if (number == ring->unknowns.count)
    NT_PUSH(ring->job, ring->unknowns, nt_duplicate(ring->job, expr, sizeof *expr));
  return of_term(ring, (nt_term){1, 1, {number}});
}

static bool has_product(const nt_ring *ring, nt_polynomial polynomial) {
  NT_EACH (const nt_term, term, polynomial)
    for (int i = 0; term->degree > 1 && i < term->degree; i++)
      if (nt_expr_varies(ring->unknowns.at[term->factors[i]]))
        return true;
  return false;
}

// `i > 0 ? at - n : at` is `at - (i > 0) * n`, whose rows can be told apart.
static nt_polynomial of_choice(nt_ring *ring, const nt_expr *choice) {
  const nt_polynomial otherwise = nt_polynomial_of(ring, choice->operands.at[2]);
  if (!has_product(ring, otherwise))
    return of_unknown(ring, choice);
  const nt_polynomial gap = nt_polynomial_add(ring, nt_polynomial_of(ring, choice->operands.at[1]), -1, otherwise);
  const nt_expr *holds =
      nt_expr_binary(ring->job, "!=", choice->operands.at[0], nt_expr_integer(ring->job, 0, choice->position));
  return nt_polynomial_add(ring, otherwise, 1, nt_polynomial_multiply(ring, of_unknown(ring, holds), gap));
}

nt_polynomial nt_polynomial_of(nt_ring *ring, const nt_expr *expr) {
  long number;
  ring->overflows |= ring->parts++ > NT_MAX_TOKENS;
  if (ring->overflows)
    return (nt_polynomial){0};
  if (nt_expr_is_constant(expr, &number))
    return nt_polynomial_of_number(ring, number);
  if (expr->kind == NT_VARIABLE && expr->variable->role == NT_INVARIANT)
    return nt_polynomial_of(ring, expr->variable->definition);
  if (expr->kind == NT_CHOICE)
    return of_choice(ring, expr);
  if (!nt_is_ring_operation(expr))
    return of_unknown(ring, expr);
  const nt_polynomial last = nt_polynomial_of(ring, expr->operands.at[expr->operands.count - 1]);
  if (expr->kind == NT_CAST)
    return last;
  const nt_polynomial first =
      expr->kind == NT_BINARY ? nt_polynomial_of(ring, expr->operands.at[0]) : (nt_polynomial){0};
  return expr->text[0] == '*' ? nt_polynomial_multiply(ring, first, last)
                              : nt_polynomial_add(ring, first, expr->text[0] == '-' ? -1 : 1, last);
}

nt_expr *nt_polynomial_as_expr(const nt_ring *ring, nt_polynomial polynomial) {
  nt_job *job = ring->job;
  nt_expr *sum = nt_expr_integer(job, 0, ring->position);
  NT_EACH (const nt_term, term, polynomial) {
    nt_expr *product = nt_expr_integer(job, 1, ring->position);
    for (int i = 0; i < term->degree; i++)
      product = nt_expr_binary(job, "*", product, ring->unknowns.at[term->factors[i]]);
    product = nt_expr_binary(job, "*", product, nt_expr_integer(job, term->coefficient, ring->position));
    sum = nt_expr_binary(job, "+", sum, product);
  }
  return sum;
}
