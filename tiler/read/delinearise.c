// Finds the rows in subscripts such as `(k * ny + j) * nx + i`. The pitches are guessed from what the source
// multiplies its counters by, and the check of bounds makes it a condition on the sizes that no subscript leaves its
// row.
#include "tiler/read/polynomial.h"
#include "tiler/read/site.h"

#include <stdlib.h>

// A smaller number is a pitch only where that needs no assumption: in x[2 * i + j] it is more likely a stride.
enum { LEAST_ASSUMED_PITCH = 64, SMALL_SIZE = 8 };

// A reference's subscripts so far, from the last one on, and what remains of its offset.
typedef struct cut {
  nt_reference *reference;
  nt_polynomial rest;
  isl_pw_aff *carry; // to be added to the rest, or NULL
  NT_LIST(isl_pw_aff *) subscripts;
} cut;

typedef struct shape {
  nt_scop *scop;
  nt_ring ring;
  NT_LIST(nt_polynomial) strides;
  NT_LIST(cut) cuts;
  NT_LIST(isl_pw_aff *) extents; // from the last one on
} shape;

static int degree_of(nt_polynomial polynomial) {
  return polynomial.count ? polynomial.at[0].degree : 0;
}

static void collect_strides(shape *s, const nt_expr *expr, nt_polynomial scale) {
  if (!nt_expr_varies(expr))
    return;
  if (expr->kind == NT_CHOICE) {
    collect_strides(s, expr->operands.at[1], scale);
    collect_strides(s, expr->operands.at[2], scale);
    return;
  }
  if (!nt_is_ring_operation(expr)) {
    bool is_known = !scale.count;
    NT_EACH (const nt_polynomial, known, s->strides)
      is_known |= !nt_polynomial_add(&s->ring, *known, -1, scale).count;
    if (!is_known)
      NT_PUSH(s->ring.job, s->strides, scale);
    return;
  }
  const bool multiplies = expr->kind == NT_BINARY && expr->text[0] == '*';
  for (int i = 0; i < expr->operands.count; i++) {
    const nt_expr *other = multiplies ? expr->operands.at[1 - i] : NULL;
    if (!other || !nt_expr_varies(other))
      collect_strides(s, expr->operands.at[i],
                      other ? nt_polynomial_multiply(&s->ring, scale, nt_polynomial_of(&s->ring, other)) : scale);
  }
}

static int compare_strides(const void *first, const void *second) {
  const nt_polynomial *a = first, *b = second;
  const long gap = labs(a->at[0].coefficient) - labs(b->at[0].coefficient);
  return degree_of(*a) != degree_of(*b) ? degree_of(*a) - degree_of(*b) : (gap > 0) - (gap < 0);
}

static nt_affine reader_for(const shape *s, isl_set *where) {
  return (nt_affine){.job = s->ring.job, .scop = s->scop, .where = where, .derives_sizes = true};
}

// NULL if it is not affine.
static isl_pw_aff *value_of(shape *s, const nt_reference *reference, nt_polynomial polynomial, isl_pw_aff *carry) {
  nt_affine affine = reader_for(s, reference->where);
  isl_pw_aff *value = nt_affine_value(&affine, nt_polynomial_as_expr(&s->ring, polynomial));
  return nt_keep(affine.job, value && carry ? isl_pw_aff_add(value, isl_pw_aff_copy(carry)) : value);
}

// The sizes at which the reference has a point that leaves its row.
static isl_set *overruns(nt_job *job, const nt_reference *reference, isl_pw_aff *subscript, isl_pw_aff *extent) {
  isl_set *inside = isl_set_intersect(isl_pw_aff_nonneg_set(isl_pw_aff_copy(subscript)),
                                      isl_pw_aff_lt_set(isl_pw_aff_copy(subscript), isl_pw_aff_copy(extent)));
  return nt_keep(job, isl_set_params(isl_set_subtract(isl_set_copy(reference->where), inside)));
}

typedef struct row {
  nt_polynomial length;
  bool is_number, may_assume;
  bool reaches_end; // some reference has its last element
} row;

// Moves whole rows from a subscript to the rest, until the subscript can stay within its row.
static bool fit_rows(shape *s, cut *c, const row *r, isl_pw_aff *subscript, isl_pw_aff *extent) {
  static const int moves[] = {0, -1, 1, -2, 2};
  nt_job *job = s->ring.job;
  for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
    isl_pw_aff *rows = isl_pw_aff_scale_val(isl_pw_aff_copy(extent), isl_val_int_from_si(job->isl, moves[i]));
    isl_pw_aff *moved = nt_keep(job, isl_pw_aff_sub(isl_pw_aff_copy(subscript), rows));
    isl_set *outside = overruns(job, c->reference, moved, extent);
    isl_set *fits = isl_set_subtract(isl_set_params(isl_set_copy(c->reference->where)), isl_set_copy(outside));
    nt_keep(job, fits);
    if (isl_set_is_empty(outside) == isl_bool_true ||
        (r->may_assume && nt_holds_at_sizes_from(fits, r->is_number ? SMALL_SIZE : NT_LARGE_SIZE))) {
      c->rest = nt_polynomial_add(&s->ring, c->rest, 1, nt_polynomial_of_number(&s->ring, moves[i]));
      NT_PUSH(job, c->subscripts, moved);
      return true;
    }
  }
  // Only some of its points reach into the next row, as a[at - 1] does where j starts at 0.
  nt_affine affine = reader_for(s, c->reference->where);
  c->carry = r->is_number ? NULL : nt_keep(job, nt_few_wraps(&affine, subscript, extent, NT_FLOOR));
  if (c->carry)
    NT_PUSH(job, c->subscripts,
            nt_keep(job, isl_pw_aff_sub(isl_pw_aff_copy(subscript),
                                        isl_pw_aff_mul(isl_pw_aff_copy(c->carry), isl_pw_aff_copy(extent)))));
  return c->carry;
}

static bool cut_row(shape *s, cut *c, row *r) {
  nt_job *job = s->ring.job;
  nt_polynomial within;
  c->rest = nt_polynomial_divide(&s->ring, c->rest, r->length, &within);
  isl_pw_aff *subscript = value_of(s, c->reference, within, c->carry);
  isl_pw_aff *extent = value_of(s, c->reference, r->length, NULL);
  c->carry = NULL;
  if (!subscript || !extent || !fit_rows(s, c, r, subscript, extent))
    return false;
  isl_pw_aff *next =
      isl_pw_aff_add_constant_val(isl_pw_aff_copy(c->subscripts.at[c->subscripts.count - 1]), isl_val_one(job->isl));
  isl_set *at_end = nt_keep(job, isl_pw_aff_eq_set(next, isl_pw_aff_copy(extent)));
  r->reaches_end |= isl_set_is_disjoint(at_end, c->reference->where) == isl_bool_false;
  return true;
}

static bool involves(isl_set *sizes, isl_id *size) {
  const int place = isl_set_find_dim_by_id(sizes, isl_dim_param, size);
  return place >= 0 && isl_set_involves_dims(sizes, isl_dim_param, place, 1) == isl_bool_true;
}

// Whether a loop over the whole array has been taken for one over a row, as that of `for (i = 0; i < size; i++) a[i]`.
// Its bound is then one that no reference with a row of its own has.
static bool runs_through_rows(shape *s, const cut *cuts, const row *r) {
  nt_job *job = s->ring.job;
  isl_set *others = isl_set_empty(isl_space_params_alloc(job->isl, 0)), *unmoving = isl_set_copy(others);
  for (const cut *c = cuts; c < cuts + s->cuts.count; c++) {
    isl_set *outside = overruns(job, c->reference, c->subscripts.at[c->subscripts.count - 1],
                                value_of(s, c->reference, r->length, NULL));
    if (nt_expr_varies(nt_polynomial_as_expr(&s->ring, c->rest)) || c->carry)
      others = isl_set_union(others, isl_set_params(isl_set_copy(c->reference->where)));
    else
      unmoving = isl_set_union(unmoving,
                               isl_set_gist(isl_set_copy(outside), isl_set_params(isl_set_copy(c->reference->where))));
  }
  isl_set *pitch = isl_set_params(isl_pw_aff_pos_set(isl_pw_aff_copy(value_of(s, cuts->reference, r->length, NULL))));
  bool runs = false;
  for (int i = 0; i < isl_set_dim(unmoving, isl_dim_param); i++) {
    isl_id *size = nt_keep(job, isl_set_get_dim_id(unmoving, isl_dim_param, i));
    runs |= involves(unmoving, size) && !involves(others, size) && !involves(pitch, size);
  }
  isl_set_free(pitch);
  isl_set_free(others);
  isl_set_free(unmoving);
  return runs;
}

// Splits a dimension of this length off all references, or off none.
static bool add_dimension(shape *s, nt_polynomial length) {
  nt_job *job = s->ring.job;
  const bool is_number = degree_of(length) == 0;
  row r = {length, is_number, .may_assume = !is_number || length.at[0].coefficient >= LEAST_ASSUMED_PITCH};
  cut *cuts = nt_duplicate(job, s->cuts.at, s->cuts.count * sizeof *cuts);
  for (int i = 0; i < s->cuts.count; i++)
    if (!cut_row(s, &cuts[i], &r))
      return false;
  if (r.may_assume ? runs_through_rows(s, cuts, &r) : !r.reaches_end)
    return false;
  s->cuts.at = cuts;
  isl_pw_aff *extent = isl_pw_aff_copy(value_of(s, cuts->reference, length, NULL));
  NT_PUSH(job, s->extents, nt_keep(job, isl_pw_aff_project_domain_on_params(extent)));
  return true;
}

// The 2 in `2 * i * n` is a stride if some reference has the odd rows.
static nt_polynomial without_stride(shape *s, nt_polynomial length) {
  const nt_polynomial factor = nt_polynomial_of_number(&s->ring, labs(length.at[0].coefficient));
  nt_polynomial rest;
  const nt_polynomial part = nt_polynomial_divide(&s->ring, length, factor, &rest);
  for (int i = 0; degree_of(length) && !rest.count && i < s->cuts.count; i++) {
    nt_polynomial within;
    nt_polynomial_divide(&s->ring, s->cuts.at[i].rest, length, &within);
    if (nt_polynomial_divide(&s->ring, within, part, &within).count)
      return part;
  }
  return length;
}

static void find_dimensions(shape *s) {
  qsort(s->strides.at, s->strides.count, sizeof *s->strides.at, compare_strides);
  nt_polynomial unit = nt_polynomial_of_number(&s->ring, 1);
  NT_EACH (const nt_polynomial, stride, s->strides) {
    nt_polynomial rest;
    nt_polynomial length = nt_polynomial_divide(&s->ring, *stride, unit, &rest);
    // A few times the last pitch is a step through its rows.
    const bool is_step = !rest.count && length.count && degree_of(length) == 0 &&
                         length.at[0].coefficient <= (degree_of(unit) ? SMALL_SIZE / 2 : 1);
    if (rest.count || !length.count || is_step || s->extents.count == NT_MAX_RANK - 1)
      continue;
    length = without_stride(s, length);
    if (add_dimension(s, length))
      unit = nt_polynomial_multiply(&s->ring, unit, length);
  }
}

static bool reads_data(const nt_expr *expr) {
  bool reads = expr->kind == NT_ACCESS || (expr->kind == NT_VARIABLE && expr->variable->is_inner);
  NT_EACH (nt_expr *const, operand, expr->operands)
    reads = reads || reads_data(*operand);
  return reads;
}

static void reshape(shape *s, nt_variable *array) {
  nt_job *job = s->ring.job;
  array->length = array->extents.at[0];
  array->is_flat = array->is_pointer = true;
  array->dimensions = (nt_exprs){0};
  array->extents.count = 0;
  for (int d = 0; d <= s->extents.count; d++) {
    NT_PUSH(job, array->dimensions, NULL);
    NT_PUSH(job, array->extents, d ? s->extents.at[s->extents.count - d] : NULL);
  }
  NT_EACH (const cut, c, s->cuts)
    for (int d = c->subscripts.count - 1; d >= 0; d--)
      NT_PUSH(job, c->reference->subscripts, c->subscripts.at[d]);
}

const char *nt_delinearise(nt_scop *scop, nt_variable *array, nt_references references) {
  nt_job *job = scop->job;
  shape s = {scop, .ring = {.job = job, .position = array->position}};
  NT_EACH (nt_reference *const, reference, references) {
    const nt_expr *offset = (*reference)->expr->operands.at[0];
    if (reads_data(offset))
      continue;
    collect_strides(&s, offset, nt_polynomial_of_number(&s.ring, 1));
    NT_PUSH(job, s.cuts, (cut){*reference, .rest = nt_polynomial_of(&s.ring, offset)});
  }
  bool has_pitch = false, has_large_number = false;
  NT_EACH (const nt_polynomial, stride, s.strides) {
    has_pitch |= degree_of(*stride) > 0;
    has_large_number |= stride->at[0].coefficient >= LEAST_ASSUMED_PITCH;
  }
  // An array that has a length keeps it, unless its rows are plain to see.
  if (!s.strides.count || s.ring.overflows || !(has_pitch || has_large_number || array->is_pointer))
    return NULL;
  find_dimensions(&s);
  bool is_affine = s.extents.count && !s.ring.overflows;
  for (int i = 0; is_affine && i < s.cuts.count; i++) {
    cut *c = &s.cuts.at[i];
    NT_PUSH(job, c->subscripts, value_of(&s, c->reference, c->rest, c->carry));
    is_affine = c->subscripts.at[c->subscripts.count - 1];
  }
  if (is_affine)
    reshape(&s, array);
  return is_affine || !has_pitch
             ? NULL
             : nt_format(job,
                         "the subscripts of '%s' do not all keep to rows of one length: give each a row and a column, "
                         "as in %s[i * n + j] with j from 0 to n - 1",
                         array->source_name, array->source_name);
}
