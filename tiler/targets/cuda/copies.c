// The code that fills a buffer, uses it and writes it back.
#include "tiler/targets/cuda/promote.h"

nt_touch nt_buffer_touch(const nt_buffer *buffer, bool writes) {
  return (nt_touch){buffer->name, buffer->begin, buffer->end, writes};
}

static const nt_variable *array_of(const nt_buffer *buffer) {
  return buffer->accesses.at[0]->variable;
}

// A register per point of the thread: its subscripts, or its extents.
static const char *register_text(nt_site site, const nt_buffer *buffer, bool extents) {
  nt_job *job = site.program->job;
  const nt_axes axes = site.kernel->plan->axes;
  const char *text = buffer->name;
  NT_EACH (const nt_axis, axis, axes)
    if (nt_axis_copies(axis) > 1)
      text = extents ? nt_format(job, "%s[%d]", text, nt_axis_copies(axis))
                     : nt_format(job, "%s[%s]", text, nt_axis_copy_name(site.program, axis));
  return text;
}

const char *nt_buffer_element(nt_site site, const nt_buffer *buffer, isl_pw_multi_aff *element) {
  nt_job *job = site.program->job;
  if (!buffer->shared)
    return register_text(site, buffer, false);
  isl_pw_multi_aff *offset = isl_pw_multi_aff_sub(isl_pw_multi_aff_copy(element),
                                                  isl_pw_multi_aff_from_multi_aff(isl_multi_aff_copy(buffer->origin)));
  return nt_format(job, "%s(%s)", buffer->name,
                   nt_join(job, nt_text_of_point(job, nt_keep(job, offset), site.known), ", "));
}

static nt_code *copy_registers(nt_site site, const nt_buffer *buffer, bool store) {
  nt_job *job = site.program->job;
  const nt_site at_point = nt_kernel_at_point(site);
  isl_set *element =
      nt_keep(job, isl_set_coalesce(isl_set_copy(nt_footprint(at_point, buffer->accesses, !store, store))));
  if (isl_set_is_empty(element))
    return nt_code_block(job, false);
  isl_pw_multi_aff *point = nt_keep(job, isl_pw_multi_aff_from_set(isl_set_copy(element)));
  const char *global = nt_text_of_element(job, array_of(buffer), nt_text_of_point(job, point, at_point.known));
  const char *own = register_text(site, buffer, false);
  nt_code *copy = nt_code_line(job, nt_format(job, "%s = %s;", store ? global : own, store ? own : global));
  const char *guard = nt_text_of_condition(job, nt_keep(job, isl_set_params(isl_set_copy(element))), at_point.known);
  return nt_kernel_each_point(site, nt_code_if(job, guard, copy, NULL));
}

static nt_code *with_effect(nt_job *job, nt_code *code, const nt_buffer *buffer, bool writes) {
  nt_effect *effect = NT_NEW(job, nt_effect, .name = writes ? "the copy in" : "the copy out");
  NT_PUSH(job, effect->touches, nt_buffer_touch(buffer, writes));
  code->effect = effect;
  return code;
}

static nt_texts origin_texts(nt_site site, const nt_buffer *buffer) {
  nt_job *job = site.program->job;
  return nt_text_of_point(job, nt_keep(job, isl_pw_multi_aff_from_multi_aff(isl_multi_aff_copy(buffer->origin))),
                          site.known);
}

// The whole box is fetched, as far as it lies in the array: that coalesces, and needs no test per element.
nt_code *nt_buffer_load(nt_site site, const nt_buffer *buffer) {
  nt_job *job = site.program->job;
  const nt_variable *array = array_of(buffer);
  nt_code *code = nt_code_block(job, false);
  if (!buffer->shared) {
    nt_code_add(job, code,
                nt_code_line(job, nt_format(job, "%s %s = {};", array->type->name, register_text(site, buffer, true))));
    nt_code_add(job, code, copy_registers(site, buffer, false));
    return code;
  }
  const int rank = buffer->extents.count;
  nt_texts box = {0}, extents = {0};
  for (int d = 0; d < rank; d++) {
    NT_PUSH(job, box, nt_format(job, "%d", buffer->extents.at[d]));
    NT_PUSH(job, extents, nt_text_of_extent(job, array, d));
  }
  nt_code_add(job, code,
              nt_code_line(job, nt_format(job, "const nm_box<%s, %d, %s> %s(nm_shared + %d);", array->type->name,
                                          nt_padded_row(buffer->extents.at[rank - 1], rank), nt_join(job, box, ", "),
                                          buffer->name, buffer->begin)));
  if (isl_set_is_empty(nt_footprint(site, buffer->accesses, true, false)))
    return code;
  const char *fetch =
      nt_format(job, "%s.fetch<%d>(%s, {%s}, {%s});", buffer->name, nt_kernel_threads(site.kernel->plan), array->name,
                nt_join(job, extents, ", "), nt_join(job, origin_texts(site, buffer), ", "));
  nt_code_add(job, code, with_effect(job, nt_code_line(job, fetch), buffer, true));
  return code;
}

// Only the elements that the tile wrote go back: the others in the box are its neighbours'.
nt_code *nt_buffer_store(nt_site site, const nt_buffer *buffer) {
  nt_job *job = site.program->job;
  if (!buffer->shared)
    return copy_registers(site, buffer, true);
  isl_set *written = isl_set_copy(nt_footprint(site, buffer->accesses, false, true));
  const nt_texts origin = origin_texts(site, buffer);
  nt_texts subscripts = {0};
  nt_code *body = nt_code_block(job, true);
  for (int d = 0; d < origin.count; d++) {
    NT_PUSH(job, subscripts, nt_format(job, "nm_index%d", d));
    nt_code_add(job, body,
                nt_code_constant(job, "const int64_t", subscripts.at[d],
                                 nt_format(job, "%s + %s.subscript(nm_slot, %d)", origin.at[d], buffer->name, d)));
    written = isl_set_set_dim_id(written, isl_dim_set, d, nt_parameter(job, subscripts.at[d]));
  }
  written =
      isl_set_move_dims(written, isl_dim_param, isl_set_dim(written, isl_dim_param), isl_dim_set, 0, origin.count);
  const char *copy =
      nt_format(job, "%s = %s.slot(nm_slot);", nt_text_of_element(job, array_of(buffer), subscripts), buffer->name);
  const char *guard = nt_text_of_condition(job, nt_keep(job, isl_set_params(written)), site.known);
  nt_code_add(job, body, nt_code_if(job, guard, nt_code_line(job, copy), NULL));
  const nt_code loop = {.type = "int",
                        .name = "nm_slot",
                        .first = "nm_thread()",
                        .pragma = "unroll 1",
                        .limit = nt_format(job, "%s.slots", buffer->name),
                        .step = nt_kernel_threads(site.kernel->plan)};
  return with_effect(job, nt_code_for(job, loop, body), buffer, false);
}
