// Writes the nm_tile_descriptor of runtime/nestmark/descriptor.h.
#include "tiler/emit/file.h"
#include "tiler/emit/index_arrays.h"
#include "tiler/emit/serial.h"
#include "tiler/patterns/contraction/schedule.h"
#include "tiler/read/as_written.h"
#include "tiler/read/irregular.h"
#include "tiler/rounding/rounding.h"

#include <inttypes.h>

typedef struct describer {
  FILE *out;
  nt_job *job;
  const nt_scop *scop;
  const nt_scop *written; // what the reference runs, dead statements too
  nt_tracking tracking;
  const nt_hints *hints;
  nt_index_arrays indices;
  nt_variables sizes, arrays;
} describer;

static isl_set *elements_in(nt_job *job, isl_union_map *accesses, nt_variable *array) {
  isl_union_set *elements = nt_keep(job, isl_union_map_range(isl_union_map_copy(accesses)));
  return nt_keep(job, isl_union_set_extract_set(elements, isl_set_get_space(nt_variable_elements(job, array))));
}

// A harness makes it as large as the source needs, whose dead statements may reach further.
static bool is_allocated_as_analysed(const describer *d, int number) {
  const nt_variable *array = d->scop->function.variables.at[number];
  bool same = array->extents.count == d->written->function.variables.at[number]->extents.count;
  for (int k = 0; same && k < array->extents.count; k++)
    same = strcmp(nt_text_of_extent(d->job, array, k), nt_text_of_allocated(&d->indices, number, k)) == 0;
  return same;
}

static const char *access_name(const describer *d, int number) {
  nt_job *job = d->job;
  nt_variable *array = d->scop->function.variables.at[number];
  if (!nt_statements_write(d->scop->statements, array))
    return "NM_TILE_IN";
  if (!is_allocated_as_analysed(d, number))
    return "NM_TILE_IN_OUT";
  isl_set *written = elements_in(job, nt_scop_accesses(d->scop, array, true), array);
  isl_set *all = isl_set_copy(nt_variable_elements(job, array));
  for (int i = 0; i < d->sizes.count; i++) { // a harness runs no size below 1
    isl_set *positive = isl_set_read_from_str(job->isl, "[size] -> { : size > 0 }");
    all = isl_set_intersect_params(all, isl_set_set_dim_name(positive, isl_dim_param, 0, d->sizes.at[i]->name));
  }
  const bool fresh = isl_set_is_empty(elements_in(job, d->scop->live_in, array)) == isl_bool_true;
  return isl_set_is_subset(nt_keep(job, all), written) == isl_bool_true && fresh ? "NM_TILE_OUT" : "NM_TILE_IN_OUT";
}

static void emit_tables(const describer *d) {
  fputs("\nstatic const char *const nm_size_names[] = {", d->out);
  for (int i = 0; i < d->sizes.count; i++)
    fprintf(d->out, "\"%s\", ", d->sizes.at[i]->source_name);
  fputs("NULL};\n\nstatic const nm_tile_array nm_array_table[] = {\n", d->out);
  for (int i = 0; i < d->scop->function.parameter_count; i++) {
    nt_variable *array = d->scop->function.variables.at[i];
    const nt_input *input = &d->hints->inputs[i];
    if (array->role == NT_ARRAY)
      fprintf(d->out, "  {\"%s\", %d, %s, %d, %s, %.17g, %.17g, %s, %s, %s},\n", array->source_name, array->type->bytes,
              array->type->floating ? "true" : "false", d->written->function.variables.at[i]->extents.count,
              access_name(d, i), input->low, input->high, input->dominant ? "true" : "false",
              nt_variables_hold(d->tracking.sums, d->written->function.variables.at[i]) ? "true" : "false",
              d->indices.ranges[i].ascends ? "true" : "false");
  }
  fputs("};\n\nstatic const double nm_scalars[] = {", d->out);
  for (int i = 0; i < d->scop->function.parameter_count; i++)
    if (d->scop->function.variables.at[i]->role == NT_SCALAR)
      fprintf(d->out, "%.17g, ", d->hints->inputs[i].low);
  fputs("0};\n", d->out);
}

// The sizes and scalars, as constants. To a dead statement alone, a scalar may be a size.
static nt_codes declare_parameters(const describer *d) {
  nt_job *job = d->job;
  nt_codes constants = {0};
  for (int i = 0, sizes = 0; i < d->scop->function.parameter_count; i++) {
    const nt_variable *parameter = d->written->function.variables.at[i];
    if (parameter->role == NT_ARRAY)
      continue;
    const char *type = nt_format(job, "const %s", parameter->role == NT_SIZE ? "int64_t" : parameter->type->name);
    const char *value = d->scop->function.variables.at[i]->role == NT_SIZE
                            ? nt_format(job, "nm_sizes[%d]", sizes++)
                            : nt_format(job, "(%s)%.17g", parameter->type->name, d->hints->inputs[i].low);
    NT_PUSH(job, constants, nt_code_constant(job, type, parameter->name, value));
  }
  const nt_code *derived = nt_code_derived_sizes(d->written);
  NT_EACH (nt_code *const, size, derived->children)
    NT_PUSH(job, constants, *size);
  return constants;
}

static nt_code *unpack_sizes(const describer *d) {
  nt_code *body = nt_code_block(d->job, false);
  NT_ADD_LINE(d->job, body, "(void)nm_sizes;");
  const nt_codes parameters = declare_parameters(d);
  NT_EACH (nt_code *const, parameter, parameters)
    nt_code_add(d->job, body, *parameter);
  return body;
}

static void emit_shape(const describer *d) {
  nt_job *job = d->job;
  nt_code *body = unpack_sizes(d);
  for (int i = 0; i < d->sizes.count; i++) {
    const nt_variable *size = d->sizes.at[i];
    // Wider types stop where no sum of a few sizes overflows.
    const int64_t most =
        ((int64_t)1 << (size->type->bytes < 8 ? 8 * size->type->bytes - !size->type->is_unsigned : 48)) - 1;
    const char *refusal = nt_format(job, "return \"%s, of type %s, can be at most %" PRId64 "\";", size->source_name,
                                    size->type->name, most);
    nt_code_add(job, body,
                nt_code_if(job, nt_format(job, "%s > %" PRId64, size->name, most), nt_code_line(job, refusal), NULL));
  }
  nt_code_add(job, body, nt_code_check_sizes(d->written));
  if (isl_set_is_subset(d->written->valid_sizes, d->scop->valid_sizes) != isl_bool_true)
    nt_code_add(job, body, nt_code_check_sizes(d->scop));
  for (int i = 0, a = 0; i < d->scop->function.parameter_count; i++) {
    const nt_variable *array = d->written->function.variables.at[i];
    const nt_index_range *range = &d->indices.ranges[i];
    for (int k = 0; k < array->extents.count; k++)
      NT_ADD_LINE(job, body, "nm_extents[%d][%d] = %s;", a, k, nt_text_of_allocated(&d->indices, i, k));
    if (range->high)
      nt_code_add(
          job, body,
          nt_code_if(job,
                     nt_format(job, "%s >= %s", nt_text_operand(job, range->low), nt_text_operand(job, range->high)),
                     nt_code_line(job, nt_format(job, "return \"%s has no valid value\";", array->source_name)), NULL));
    a += array->role == NT_ARRAY;
  }
  fprintf(d->out,
          "\nstatic const char *nm_shape(const int64_t *nm_sizes, int64_t (*nm_extents)[NM_TILE_MAX_RANK]) {\n%s  "
          "return NULL;\n}\n",
          nt_code_text(job, body));
}

// Returns its name, or that of a null pointer.
static const char *emit_ranges(const describer *d) {
  nt_code *body = unpack_sizes(d);
  for (int i = 0, a = 0; i < d->scop->function.parameter_count; i++) {
    const nt_index_range *range = &d->indices.ranges[i];
    if (range->high)
      NT_ADD_LINE(d->job, body, "nm_ranges[%d] = nm_elements(%s, %s);", a, range->low, range->high);
    a += d->scop->function.variables.at[i]->role == NT_ARRAY;
  }
  if (!nt_code_mentions(body, "nm_ranges"))
    return "NULL";
  fprintf(d->out, "\nstatic void nm_index_ranges(const int64_t *nm_sizes, nm_span *nm_ranges) {\n%s}\n",
          nt_code_text(d->job, body));
  return "nm_index_ranges";
}

static bool is_operation(const nt_expr *expr) {
  return expr->kind == NT_CALL || (expr->kind == NT_BINARY && nt_is_one_of(expr->text, "+ - * /"));
}

// Floating-point operations, as written, and the bytes of the widest. Subscripts do not count.
static int operations_in(const nt_expr *expr, int *float_bytes) {
  if (expr->is_named)
    return 0;
  int count = is_operation(expr) && expr->type->floating;
  if (count && expr->type->bytes > *float_bytes)
    *float_bytes = expr->type->bytes;
  for (int i = 0; expr->kind != NT_ACCESS && i < expr->operands.count; i++)
    count += operations_in(expr->operands.at[i], float_bytes);
  return count;
}

static void add_points(nt_job *job, nt_code *body, const char *total, int each) {
  nt_code_add(job, body, nt_code_line(job, nt_format(job, "nm_counts.%s += %d * nm_points;", total, each)));
}

typedef struct arithmetic {
  int float_bytes;
  bool multiplies_matrices;
} arithmetic;

// A matrix product counts two operations a point, as the BLAS does: its other factors need not be applied at each.
static int operations_of(const nt_scop *scop, nt_statement *statement, arithmetic *seen) {
  const int written = statement->value->kind == NT_NESTED ? 0 : operations_in(statement->value, &seen->float_bytes);
  const int needed = nt_is_irregular(statement) ? 0 : 2 * nt_count_matrix_products(scop, statement);
  seen->multiplies_matrices |= needed && written;
  return needed && needed < written ? needed : written;
}

static void count_nested(const describer *d, const nt_nested_value *nested, arithmetic *seen, nt_code *body) {
  nt_job *job = d->job;
  const int operations = operations_in(nested->value, &seen->float_bytes);
  nt_code_add(job, body, nt_code_count(job, nested->domain));
  NT_EACH (const nt_syntax *const, loop, nested->loops)
    NT_ADD_LINE(job, body, "nm_points *= %s;", nt_text_of_mean_iterations(&d->indices, *loop));
  add_points(job, body, "instances", 1);
  NT_ADD_LINE(job, body, "nm_counts.evenness += log1p(nm_points);");
  add_points(job, body, "operations", operations);
}

// All of an array that is gathered from counts as read.
static void count_bytes(const describer *d, int number, nt_code *body) {
  nt_job *job = d->job;
  nt_variable *array = d->scop->function.variables.at[number];
  if (array->is_gathered)
    NT_ADD_LINE(job, body, "nm_points = 1;");
  else
    nt_code_add(job, body, nt_code_count(job, elements_in(job, d->scop->live_in, array)));
  for (int k = 0; array->is_gathered && k < d->written->function.variables.at[number]->extents.count; k++)
    NT_ADD_LINE(job, body, "nm_points *= (double)(%s);", nt_text_of_allocated(&d->indices, number, k));
  add_points(job, body, "bytes", array->type->bytes);
  nt_code_add(job, body, nt_code_count(job, elements_in(job, nt_scop_accesses(d->scop, array, true), array)));
  add_points(job, body, "bytes", array->type->bytes);
  add_points(job, body, "results", 1);
}

static arithmetic emit_count(const describer *d) {
  nt_job *job = d->job;
  const nt_scop *scop = d->scop;
  arithmetic seen = {0};
  nt_code *body = unpack_sizes(d);
  for (int s = 0; s < scop->statements.count; s++) {
    const int operations = operations_of(scop, scop->statements.at[s], &seen);
    nt_code_add(job, body, nt_code_count(job, scop->statements.at[s]->domain));
    add_points(job, body, "instances", 1);
    NT_ADD_LINE(job, body, "nm_counts.evenness += log1p(nm_points);");
    add_points(job, body, "operations", operations);
  }
  for (int i = 0; i < scop->named_values.count; i++) {
    nt_code_add(job, body, nt_code_count(job, scop->named_values.at[i].domain));
    add_points(job, body, "operations", operations_in(scop->named_values.at[i].value, &seen.float_bytes));
  }
  NT_EACH (nt_variable *const, local, d->written->function.variables)
    if ((*local)->role == NT_TEMPORARY && (*local)->extents.count)
      NT_ADD_LINE(job, body, "nm_counts.local_bytes += %d * (double)(%s);", (*local)->type->bytes,
                  nt_text_of_length(job, *local));
  NT_EACH (const nt_nested_value, nested, d->written->nested_values)
    count_nested(d, nested, &seen, body);
  for (int i = 0; i < scop->function.parameter_count; i++)
    if (scop->function.variables.at[i]->role == NT_ARRAY)
      count_bytes(d, i, body);
  fprintf(d->out,
          "\nstatic nm_tile_counts nm_count(const int64_t *nm_sizes) {\n  nm_tile_counts nm_counts = {0};\n  double "
          "nm_points;\n%s  return nm_counts;\n}\n",
          nt_code_text(job, body));
  return seen;
}

void nt_emit_descriptor(FILE *out, const nt_scop *scop, const nt_hints *hints, const char *prefix) {
  nt_job *job = scop->job;
  isl_ctx_reset_operations(job->isl); // the limit is for one scop
  describer d = {.out = out, .job = job, .scop = scop, .written = nt_scop_as_written(scop), .hints = hints};
  if (nt_job_failed(job))
    return;
  d.indices = nt_find_index_arrays(d.written, hints);
  if (nt_job_failed(job))
    return;
  d.tracking = nt_find_tracking(d.written);
  for (int i = 0; i < scop->function.parameter_count; i++) {
    nt_variable *parameter = scop->function.variables.at[i];
    if (parameter->role == NT_SIZE)
      NT_PUSH(job, d.sizes, parameter);
    else if (parameter->role == NT_ARRAY)
      NT_PUSH(job, d.arrays, parameter);
  }
  nt_emit_heading(out, scop, "its descriptor");
  fputs("#include <nestmark/descriptor.h>\n#include <nestmark/rounding.h>\n\n#include <float.h>\n#include "
        "<limits.h>\n#include <math.h>\n#include <stdlib.h>\n",
        out);
  emit_tables(&d);
  emit_shape(&d);
  const arithmetic seen = emit_count(&d);
  const char *ranges = emit_ranges(&d);
  const char *tracking = "NULL, NULL, false";
  if (d.tracking.rounds)
    tracking = nt_format(job, "nm_track, nm_tracking_bytes, %s",
                         nt_emit_tracking(out, &d.tracking, declare_parameters(&d)) ? "true" : "false");

  fprintf(out, "\nvoid %s_reference(const int64_t *nm_sizes, void *const *nm_arrays);\n", prefix);
  fprintf(out, "\nconst nm_tile_descriptor NM_TILE_TABLE(%s_descriptor) = {\n", prefix);
  const char *const texts[] = {hints->summary ? hints->summary
                                              : nt_format(job, "The loop nest %s", scop->function.name),
                               hints->sizes[0], hints->sizes[1], hints->sizes[2], hints->sizes[3]};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    fprintf(out, "  %s,\n", texts[i] ? nt_text_quoted(job, texts[i]) : "NULL");
  fprintf(out,
          "  %d, %d, nm_size_names, nm_array_table, nm_scalars, %d, %s, nm_shape, nm_count, %s_reference, "
          "%s, %s,\n};\n",
          d.sizes.count, d.arrays.count, seen.float_bytes, seen.multiplies_matrices ? "true" : "false", prefix,
          tracking, ranges);
}
