#include "tiler/patterns/recurrence/coordinates.h"

#include "tiler/analysis/subscripts.h"

#include <ctype.h>
#include <stdlib.h>

isl_aff *nt_counter_of(const nt_statement *statement, int level) {
  return isl_aff_var_on_domain(isl_local_space_from_space(isl_set_get_space(statement->domain)), isl_dim_set, level);
}

static isl_map *place_map(const nt_placed *placed) {
  return isl_map_from_multi_aff(isl_multi_aff_copy(placed->place));
}

bool nt_place(nt_job *job, nt_statement *statement, isl_aff *const *coordinates, int count, nt_placed *placed) {
  isl_multi_aff *place = isl_multi_aff_zero(isl_space_from_domain(isl_set_get_space(statement->domain)));
  for (int c = 0; c < count; c++)
    place = isl_multi_aff_flat_range_product(place, isl_multi_aff_from_aff(coordinates[c]));
  *placed = (nt_placed){statement, .place = nt_keep(job, place)};
  isl_map *back = nt_keep(job, isl_map_reverse(place_map(placed)));
  if (count != statement->depth || isl_map_is_single_valued(back) != isl_bool_true)
    return false;
  placed->back = nt_only_piece(job, nt_keep(job, isl_pw_multi_aff_from_map(isl_map_copy(back))));
  placed->points = nt_keep(job, isl_set_apply(isl_set_copy(statement->domain), place_map(placed)));
  return placed->back && isl_set_plain_is_universe(nt_keep(job, isl_map_domain(isl_map_copy(back)))) == isl_bool_true;
}

const nt_placed *nt_placement_of(nt_placements placements, const nt_statement *statement) {
  NT_EACH (const nt_placed, placed, placements)
    if (placed->statement == statement)
      return placed;
  return NULL;
}

nt_statements nt_placed_statements(nt_job *job, nt_placements placements) {
  nt_statements statements = {0};
  NT_EACH (const nt_placed, placed, placements)
    NT_PUSH(job, statements, placed->statement);
  return statements;
}

isl_multi_aff *nt_placed_subscripts(nt_job *job, const nt_placed *placed, const nt_access *access) {
  isl_multi_aff *subscripts = nt_linear_subscripts(job, access);
  if (!subscripts)
    return NULL;
  subscripts = isl_multi_aff_pullback_multi_aff(isl_multi_aff_copy(subscripts), isl_multi_aff_copy(placed->back));
  return nt_keep(job, isl_multi_aff_reset_tuple_id(subscripts, isl_dim_out));
}

isl_set *nt_placed_uses(nt_job *job, const nt_placed *placed, const nt_access *access) {
  return nt_keep(job, isl_set_apply(isl_map_domain(isl_map_copy(access->relation)), place_map(placed)));
}

isl_set *nt_united(nt_job *job, isl_set *sum, isl_set *part) {
  return sum ? nt_keep(job, isl_set_coalesce(isl_set_union(isl_set_copy(sum), isl_set_copy(part)))) : part;
}

isl_set *nt_leading(nt_job *job, isl_set *points, int count) {
  const int others = isl_set_dim(points, isl_dim_set) - count;
  return nt_keep(job, isl_set_project_out(isl_set_copy(points), isl_dim_set, count, others));
}

isl_map *nt_placed_pairs(nt_job *job, isl_map *pairs, const nt_placed *from, const nt_placed *to) {
  return nt_keep(job, isl_map_apply_range(isl_map_apply_domain(isl_map_copy(pairs), place_map(from)), place_map(to)));
}

bool nt_pairs_obey(isl_map *pairs, const char *relation) {
  isl_map *allowed = isl_map_read_from_str(isl_map_get_ctx(pairs), relation);
  const bool obey = isl_map_is_subset(pairs, allowed) == isl_bool_true;
  isl_map_free(allowed);
  return obey;
}

isl_map *nt_in_source_order(const nt_scop *scop, isl_map *pairs) {
  isl_multi_union_pw_aff *time = isl_multi_union_pw_aff_from_union_map(isl_schedule_get_map(scop->order));
  isl_union_map *kept = isl_union_map_lex_lt_at_multi_union_pw_aff(isl_union_map_from_map(isl_map_copy(pairs)), time);
  return nt_keep(scop->job, isl_union_map_extract_map(nt_keep(scop->job, kept), isl_map_get_space(pairs)));
}

isl_set *nt_where_equal(nt_job *job, isl_multi_aff *a, isl_multi_aff *b, isl_set *points) {
  isl_map *both =
      isl_map_intersect(isl_map_from_multi_aff(isl_multi_aff_copy(a)), isl_map_from_multi_aff(isl_multi_aff_copy(b)));
  return nt_keep(job, isl_set_intersect(isl_map_domain(both), isl_set_copy(points)));
}

long nt_coefficient(isl_multi_aff *subscripts, int dimension, int coordinate) {
  isl_aff *subscript = isl_multi_aff_get_at(subscripts, dimension);
  isl_val *value = isl_aff_get_coefficient_val(subscript, isl_dim_in, coordinate);
  const long number = isl_val_get_num_si(value);
  isl_val_free(value);
  isl_aff_free(subscript);
  return number;
}

bool nt_moves_with(isl_multi_aff *subscripts, int coordinate) {
  return coordinate < isl_multi_aff_dim(subscripts, isl_dim_in) &&
         isl_multi_aff_involves_dims(subscripts, isl_dim_in, coordinate, 1) == isl_bool_true;
}

bool nt_is_contiguous(isl_multi_aff *subscripts, int coordinate) {
  const int last = isl_multi_aff_dim(subscripts, isl_dim_out) - 1;
  bool contiguous = nt_moves_with(subscripts, coordinate);
  for (int d = 0; contiguous && d <= last; d++)
    contiguous = labs(nt_coefficient(subscripts, d, coordinate)) == (d == last);
  return contiguous;
}

nt_plan *nt_plan_along(nt_job *job, nt_placements placements, int coordinate, bool parallel, nt_plan *body) {
  isl_union_pw_aff *value = isl_union_pw_aff_empty_ctx(job->isl);
  NT_EACH (const nt_placed, placed, placements)
    value = isl_union_pw_aff_add_pw_aff(value, isl_pw_aff_from_aff(isl_multi_aff_get_at(placed->place, coordinate)));
  return nt_plan_wrap(job, (nt_plan){.kind = NT_PLAN_LOOP, .value = nt_keep(job, value), .parallel = parallel}, body);
}

nt_plan *nt_plan_in_turn(nt_job *job, nt_placements placements) {
  nt_plans parts = {0};
  NT_EACH (const nt_placed, placed, placements)
    NT_PUSH(job, parts, NT_NEW(job, nt_plan, .kind = NT_PLAN_STATEMENT, .statement = placed->statement));
  return nt_plan_sequence(job, parts);
}

isl_multi_id *nt_named_space(nt_job *job, isl_space *space, const char *const *names) {
  isl_id_list *ids = isl_id_list_alloc(job->isl, 0);
  for (int c = 0; c < isl_space_dim(space, isl_dim_set); c++)
    ids = isl_id_list_add(ids, nt_parameter(job, names[c]));
  return isl_multi_id_from_id_list(space, ids);
}

isl_set *nt_named_set(nt_job *job, isl_set *points, const char *const *names) {
  return nt_keep(job, isl_set_bind(isl_set_copy(points), nt_named_space(job, isl_set_get_space(points), names)));
}

nt_site nt_site_at(nt_program *program, isl_map *coordinates, const char *const *names, isl_set *known,
                   nt_storage storage) {
  nt_job *job = program->job;
  isl_set *instance = isl_map_bind_range(isl_map_copy(coordinates),
                                         nt_named_space(job, isl_space_range(isl_map_get_space(coordinates)), names));
  return (nt_site){program, nt_keep(job, isl_union_set_from_set(instance)), known, .storage = storage};
}

nt_code *nt_placed_code(nt_program *program, nt_placements placements, const char *const *names, isl_set *known,
                        nt_storage storage) {
  nt_job *job = program->job;
  nt_code *code = nt_code_block(job, false);
  NT_EACH (const nt_placed, placed, placements) {
    isl_map *place = nt_keep(job, isl_map_intersect_domain(place_map(placed), isl_set_copy(placed->statement->domain)));
    nt_code_add(job, code, nt_map_instance(nt_site_at(program, place, names, known, storage), placed->statement));
  }
  return code;
}

static const char *plus_multiple(nt_job *job, const char *sum, long factor, const char *term) {
  if (!factor || strcmp(term, "0") == 0)
    return sum;
  term = nt_text_operand(job, term);
  if (labs(factor) != 1)
    term =
        strcmp(term, "1") == 0 ? nt_format(job, "%ld", labs(factor)) : nt_format(job, "%ld * %s", labs(factor), term);
  if (strcmp(sum, "0") == 0)
    return factor < 0 ? nt_format(job, "-%s", term) : term;
  return nt_format(job, "%s %c %s", sum, factor < 0 ? '-' : '+', term);
}

static const char *times_extent(nt_job *job, const char *offset, const nt_variable *array, int dimension) {
  if (strcmp(offset, "0") == 0)
    return offset;
  const char *extent = nt_text_operand(job, nt_text_of_extent(job, array, dimension));
  if (strcmp(offset, "1") == 0)
    return extent;
  // Two constants would be multiplied as int.
  return nt_format(job, "%s * %s%s", nt_text_operand(job, offset), extent, isdigit((unsigned char)*extent) ? "L" : "");
}

const char *nt_text_of_offset(nt_job *job, const nt_variable *array, isl_multi_aff *subscripts, const char *const *at) {
  const int count = isl_multi_aff_dim(subscripts, isl_dim_in);
  const char *offset = "0";
  for (int d = 0; d < array->extents.count; d++) {
    offset = times_extent(job, offset, array, d);
    for (int c = 0; c < count; c++)
      offset = plus_multiple(job, offset, nt_coefficient(subscripts, d, c), at[c]);
    isl_aff *rest = isl_aff_drop_dims(isl_multi_aff_get_at(subscripts, d), isl_dim_in, 0, count);
    isl_pw_aff *origin = nt_keep(job, isl_pw_aff_from_aff(isl_aff_project_domain_on_params(rest)));
    offset = plus_multiple(job, offset, 1, nt_text_of_value(job, origin, NULL));
  }
  return offset;
}

const char *nt_text_of_stride(nt_job *job, const nt_variable *array, isl_multi_aff *subscripts, int coordinate) {
  const char *stride = "0";
  for (int d = 0; d < array->extents.count && nt_moves_with(subscripts, coordinate); d++)
    stride = plus_multiple(job, times_extent(job, stride, array, d), nt_coefficient(subscripts, d, coordinate), "1");
  return stride;
}

const char *nt_text_of_span(nt_job *job, isl_set *points, int coordinate, isl_set *known) {
  isl_set *sizes = nt_sizes_with_points(job, points);
  const nt_interval interval = nt_interval_of(job, points, coordinate);
  const char *exists = nt_text_of_condition(job, sizes, known);
  const char *first = nt_text_of_value(job, interval.first, sizes);
  const char *end = nt_text_of_value(job, nt_interval_end(job, interval), sizes);
  return exists ? nt_format(job, "nm_span_if(%s, %s, %s)", exists, first, end)
                : nt_format(job, "nm_span_between(%s, %s)", first, end);
}
