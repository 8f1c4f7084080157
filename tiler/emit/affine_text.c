// Text from isl's sets and functions, through its AST generator.
#include "tiler/emit/text.h"

#include <isl/ast_build.h>
#include <stdlib.h>

static const char *text_of(nt_job *job, __isl_take isl_ast_expr *expr) {
  isl_printer *printer = isl_printer_set_output_format(isl_printer_to_str(job->isl), ISL_FORMAT_C);
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_min, "nm_min");
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_max, "nm_max");
  printer = isl_ast_expr_op_type_set_print_name(printer, isl_ast_expr_op_fdiv_q, "nm_floor_div");
  printer = isl_printer_print_ast_expr(printer, expr);
  const char *text = nt_keep_text(job, isl_printer_get_str(printer));
  isl_printer_free(printer);
  isl_ast_expr_free(expr);
  return text;
}

// A build that knows `known` and has the parameters of `space` too.
static isl_ast_build *build_in(__isl_take isl_space *space, isl_set *known) {
  isl_set *context = isl_set_universe(isl_space_params(space));
  return isl_ast_build_from_context(known ? isl_set_intersect(context, isl_set_copy(known)) : context);
}

static isl_stat take_piece(isl_set *where, isl_aff *value, void *piece) {
  isl_set_free(where);
  *(isl_pw_aff **)piece = isl_pw_aff_from_aff(value);
  return isl_stat_ok;
}

const char *nt_text_of_value(nt_job *job, isl_pw_aff *value, isl_set *known) {
  // Most values are one affine piece, which no knowledge makes simpler to read.
  if (isl_pw_aff_n_piece(value) == 1 && isl_pw_aff_dim(value, isl_dim_in) == 0) {
    isl_pw_aff *piece = NULL;
    isl_pw_aff_foreach_piece(value, take_piece, &piece);
    value = nt_keep(job, piece);
    known = NULL;
  }
  isl_ast_build *build = build_in(isl_pw_aff_get_space(value), known);
  isl_pw_aff *aligned = isl_pw_aff_align_params(isl_pw_aff_copy(value), isl_ast_build_get_schedule_space(build));
  const char *text = text_of(job, isl_ast_build_expr_from_pw_aff(build, aligned));
  isl_ast_build_free(build);
  return text;
}

const char *nt_text_of_condition(nt_job *job, isl_set *condition, isl_set *known) {
  isl_set *rest = isl_set_coalesce(isl_set_compute_divs(isl_set_copy(condition)));
  if (known)
    rest = isl_set_coalesce(isl_set_gist(rest, isl_set_copy(known)));
  nt_keep(job, rest);
  if (isl_set_plain_is_universe(rest))
    return NULL;
  isl_ast_build *build = build_in(isl_set_get_space(rest), known);
  isl_set *aligned = isl_set_align_params(isl_set_copy(rest), isl_ast_build_get_schedule_space(build));
  const char *text = text_of(job, isl_ast_build_expr_from_set(build, aligned));
  isl_ast_build_free(build);
  return strcmp(text, "1") == 0 ? NULL : text;
}

static nt_code *convert(nt_job *job, __isl_take isl_ast_node *node, const char *name, nt_code *body);

static nt_code *convert_loop(nt_job *job, isl_ast_node *node, const char *name, nt_code *body) {
  isl_ast_expr *condition = isl_ast_node_for_get_cond(node);
  const char *limit = text_of(job, isl_ast_expr_op_get_arg(condition, 1));
  const nt_code header = {.type = "int64_t",
                          .name = name,
                          .first = text_of(job, isl_ast_node_for_get_init(node)),
                          .limit = strchr(limit, '?') ? nt_text_operand(job, limit) : limit,
                          .inclusive = isl_ast_expr_op_get_type(condition) == isl_ast_expr_op_le,
                          .step = strtol(text_of(job, isl_ast_node_for_get_inc(node)), NULL, 10)};
  isl_ast_expr_free(condition);
  return nt_code_for(job, header, convert(job, isl_ast_node_for_get_body(node), name, body));
}

// isl leaves out a loop that has one trip, and gives the value in the call.
static nt_code *convert_call(nt_job *job, isl_ast_node *node, const char *name, nt_code *body) {
  isl_ast_expr *call = isl_ast_node_user_get_expr(node);
  const char *value = text_of(job, isl_ast_expr_op_get_arg(call, 1));
  isl_ast_expr_free(call);
  if (strcmp(value, name) == 0 || !nt_code_mentions(body, name))
    return body;
  nt_code *block = nt_code_block(job, true);
  nt_code_add(job, block, nt_code_constant(job, "const int64_t", name, value));
  nt_code_add(job, block, body);
  return block;
}

static nt_code *convert(nt_job *job, isl_ast_node *node, const char *name, nt_code *body) {
  nt_code *code = nt_code_block(job, false);
  const enum isl_ast_node_type type = isl_ast_node_get_type(node);
  if (type == isl_ast_node_for) {
    code = convert_loop(job, node, name, body);
  } else if (type == isl_ast_node_user) {
    code = convert_call(job, node, name, body);
  } else if (type == isl_ast_node_if) {
    const bool has_else = isl_ast_node_if_has_else_node(node) == isl_bool_true;
    code = nt_code_if(job, text_of(job, isl_ast_node_if_get_cond(node)),
                      convert(job, isl_ast_node_if_get_then_node(node), name, body),
                      has_else ? convert(job, isl_ast_node_if_get_else_node(node), name, body) : NULL);
  } else if (type == isl_ast_node_block) {
    isl_ast_node_list *children = isl_ast_node_block_get_children(node);
    for (int i = 0; i < isl_ast_node_list_size(children); i++)
      nt_code_add(job, code, convert(job, isl_ast_node_list_get_at(children, i), name, body));
    isl_ast_node_list_free(children);
  }
  isl_ast_node_free(node);
  return code;
}

nt_code *nt_code_scan(nt_job *job, isl_set *values, isl_set *known, const char *name, nt_code *body) {
  isl_ast_build *build = build_in(isl_set_get_space(values), known);
  // With parameters in another order than the build's, isl 0.25 takes one for another in a remainder.
  isl_set *trips = isl_set_align_params(isl_set_copy(values), isl_ast_build_get_schedule_space(build));
  isl_map *order = isl_map_reset_tuple_id(isl_set_identity(isl_set_set_tuple_name(trips, "trip")), isl_dim_out);
  build = isl_ast_build_set_iterators(build, isl_id_list_from_id(isl_id_alloc(job->isl, name, NULL)));
  build = isl_ast_build_set_options(build, isl_union_map_read_from_str(job->isl, "{ [i] -> atomic[0] }"));
  isl_ast_node *node = isl_ast_build_node_from_schedule_map(build, isl_union_map_from_map(order));
  isl_ast_build_free(build);
  return convert(job, node, name, body);
}

nt_texts nt_text_of_point(nt_job *job, isl_pw_multi_aff *point, isl_set *known) {
  nt_texts coordinates = {0};
  for (int d = 0; d < isl_pw_multi_aff_dim(point, isl_dim_out); d++)
    NT_PUSH(job, coordinates, nt_text_of_value(job, nt_keep(job, isl_pw_multi_aff_get_pw_aff(point, d)), known));
  return coordinates;
}

const char *nt_text_of_last_subscripts(nt_job *job, const nt_variable *array, isl_pw_multi_aff *point, isl_set *known) {
  const int dropped = isl_pw_multi_aff_dim(point, isl_dim_out) - array->extents.count;
  if (dropped > 0)
    point = nt_keep(job, isl_pw_multi_aff_drop_dims(isl_pw_multi_aff_copy(point), isl_dim_out, 0, dropped));
  return nt_text_of_element(job, array, nt_text_of_point(job, point, known));
}
