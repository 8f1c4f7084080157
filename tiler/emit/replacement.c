#include "tiler/emit/replacement.h"

#include "tiler/analysis/dependences.h"
#include "tiler/emit/file.h"
#include "tiler/emit/serial.h"
#include "tiler/read/uses.h"

// The user's file may lack the headers that define bool and int64_t.
static const char *type_without_headers(const nt_variable *variable) {
  return variable->role == NT_SIZE                 ? "__INT64_TYPE__"
         : variable->type == nt_type_named("bool") ? "_Bool"
                                                   : variable->type->name;
}

typedef struct interface {
  nt_texts types, arguments;
} interface;

static interface interface_of(const nt_scop *scop) {
  nt_job *job = scop->job;
  const nt_function *function = &scop->function;
  interface all = {0};
  for (int i = 0; i < function->parameter_count; i++) {
    const nt_variable *parameter = function->variables.at[i];
    const char *type = type_without_headers(parameter), *argument = parameter->origin.spelling;
    if (parameter->role == NT_ARRAY) {
      type = nt_format(job, "%s%s *", nt_syntax_assigns(function->body, parameter) ? "" : "const ", type);
      const bool is_object = parameter->origin.is_scalar || parameter->origin.is_struct;
      const bool needs_cast = parameter->declared.count > 1 || parameter->origin.has_structs;
      argument =
          nt_format(job, "%s%s%s", needs_cast ? nt_format(job, "(%s)", type) : "", is_object ? "&" : "", argument);
    }
    NT_PUSH(job, all.types, type);
    NT_PUSH(job, all.arguments, argument);
  }
  const nt_variables watched = nt_exposed_scalars(scop);
  NT_EACH (nt_variable *const, scalar, watched) {
    NT_PUSH(job, all.types, "const void *");
    NT_PUSH(job, all.arguments, nt_format(job, "&%s", (*scalar)->origin.spelling));
  }
  NT_EACH (nt_variable *const, counter, function->counters) {
    NT_PUSH(job, all.types, nt_format(job, "%s *", type_without_headers(*counter)));
    NT_PUSH(job, all.arguments, nt_format(job, "&%s", (*counter)->origin.spelling));
  }
  NT_EACH (const nt_swapped, pointer, function->swapped) {
    NT_PUSH(job, all.types, "void *");
    NT_PUSH(job, all.arguments, nt_format(job, "(void *)&%s", pointer->spelling));
  }
  return all;
}

const char *nt_replacement_prototype(const nt_program *program) {
  return nt_format(program->job, "%sint %s(%s);", program->options.target == NT_CUDA ? "" : "static ", program->prefix,
                   nt_join(program->job, interface_of(program->scop).types, ", "));
}

const char *nt_replacement_call(const nt_program *program) {
  nt_job *job = program->job;
  nt_texts conditions = {0};
  NT_EACH (const char *const, premise, program->scop->function.premises)
    NT_PUSH(job, conditions, *premise);
  NT_PUSH(job, conditions,
          nt_format(job, "%s(%s)", program->prefix, nt_join(job, interface_of(program->scop).arguments, ", ")));
  return nt_join(job, conditions, " && ");
}

static const char *offset_of(nt_job *job, const nt_variable *array, __isl_take isl_pw_multi_aff *element,
                             isl_set *known) {
  return nt_text_of_flat(job, array, nt_text_of_point(job, nt_keep(job, isl_pw_multi_aff_coalesce(element)), known));
}

// From the first element that the source may touch to the last. Beyond them there may be no memory.
static const char *touched_span(const nt_scop *scop, nt_variable *array, bool only_writes) {
  nt_job *job = scop->job;
  if (!only_writes && !array->is_pointer && array->is_gathered)
    return nt_format(job, "nm_elements(0, %s)", nt_text_of_length(job, array));
  isl_set *touched = isl_set_copy(nt_touched_elements(scop, array, only_writes));
  touched = nt_keep(job, isl_set_intersect_params(touched, isl_set_copy(scop->valid_sizes)));
  isl_set *sizes = nt_keep(job, isl_set_coalesce(isl_set_params(isl_set_copy(touched))));
  if (isl_set_is_empty(sizes) != isl_bool_false)
    return "nm_elements(0, 0)";
  const char *first = offset_of(job, array, isl_set_lexmin_pw_multi_aff(isl_set_copy(touched)), sizes);
  const char *last = offset_of(job, array, isl_set_lexmax_pw_multi_aff(isl_set_copy(touched)), sizes);
  const char *span = nt_format(job, "nm_elements(%s, %s + 1)", first, nt_text_operand(job, last));
  const char *condition = nt_text_of_condition(job, sizes, scop->valid_sizes);
  return condition ? nt_format(job, "%s ? %s : nm_elements(0, 0)", nt_text_operand(job, condition), span) : span;
}

// The device's copies come after the rest of the scratch memory.
static void add_run_on_device(const nt_program *program, nt_uses uses, nt_code *body) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  NT_ADD_LINE(job, body,
              "nm_abort_on(nm_name, nm_drop_in_reserve(&nm_call, nm_bytes + nm_all_transfer_bytes(nm_uses, %d)));",
              uses.arrays.count);
  NT_ADD_LINE(job, body, "char *nm_cursor = (char *)nm_call.env.scratch + nm_bytes;");
  nt_code *downloads = nt_code_block(job, false);
  for (int a = 0; a < uses.arrays.count; a++) {
    nt_variable *array = uses.arrays.at[a];
    const char *name = array->name, *type = array->type->name, *inspected = nt_text_of_inspected(job, uses, array);
    NT_ADD_LINE(job, body, "%s *const nm_on_device_%s = (%s *)nm_take_device_array(&nm_cursor, &nm_uses[%d]);", type,
                name, type, a);
    NT_ADD_LINE(job, body, "nm_abort_on(nm_name, nm_upload(&nm_call.env, nm_on_device_%s, %s, %s));", name, name,
                inspected ? inspected : touched_span(scop, array, false));
    if (nt_statements_write(scop->statements, array))
      NT_ADD_LINE(job, downloads, "nm_abort_on(nm_name, nm_download(&nm_call.env, %s, nm_on_device_%s, %s));", name,
                  name, touched_span(scop, array, true));
  }
  const char *arguments = "";
  for (int i = 0; i < scop->function.parameter_count; i++) {
    const nt_variable *parameter = scop->function.variables.at[i];
    arguments = nt_format(job, "%s, %s%s", arguments, nt_variables_hold(uses.arrays, parameter) ? "nm_on_device_" : "",
                          parameter->name);
  }
  NT_ADD_LINE(job, body, "nm_abort_on(nm_name, %s_run(&nm_call.env%s));", program->prefix, arguments);
  nt_code_add(job, body, downloads);
}

static void add_run(const nt_program *program, nt_uses uses, nt_code *body) {
  nt_job *job = program->job;
  NT_ADD_LINE(job, body, "const char *const nm_name = \"%s\";", program->scop->function.name);
  NT_ADD_LINE(job, body, "nm_drop_in nm_call;");
  NT_ADD_LINE(job, body, "nm_abort_on(nm_name, nm_drop_in_open(&nm_call));");
  NT_ADD_LINE(job, body, "const size_t nm_bytes = %s_scratch_bytes(&nm_call.env%s);", program->prefix,
              nt_after_env(program, true, false));
  if (program->options.target == NT_CUDA) {
    add_run_on_device(program, uses, body);
  } else {
    NT_ADD_LINE(job, body, "nm_abort_on(nm_name, nm_drop_in_reserve(&nm_call, nm_bytes));");
    NT_ADD_LINE(job, body, "nm_abort_on(nm_name, %s_run(&nm_call.env%s));", program->prefix,
                nt_plain_parameters(program->scop, false));
  }
  NT_ADD_LINE(job, body, "nm_abort_on(nm_name, nm_drop_in_close(&nm_call));");
}

// Adds the code that sets the counters and pointers which live on. Returns the parameters that lead to them.
static const char *add_last_values(FILE *out, const nt_program *program, nt_code *body) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const char *parameters = "";
  for (int i = 0; i < scop->function.counters.count; i++) {
    const nt_variable *counter = scop->function.counters.at[i];
    const char *name = nt_format(job, "%s_last_%s", program->prefix, counter->source_name);
    fprintf(out, "\nstatic void %s(%s *nm_counter%s) {\n%s}\n", name, counter->type->name,
            nt_plain_parameters(scop, true), nt_body_text(scop, nt_code_last_value(scop, counter, "nm_counter")));
    NT_ADD_LINE(job, body, "%s(nm_counter%d%s);", name, i, nt_plain_parameters(scop, false));
    parameters = nt_format(job, "%s, %s *nm_counter%d", parameters, counter->type->name, i);
  }
  for (int i = 0; i < scop->function.swapped.count; i++) {
    const nt_swapped *pointer = &scop->function.swapped.at[i];
    nt_texts arrays = {0};
    NT_EACH (nt_variable *const, array, pointer->arrays)
      NT_PUSH(job, arrays, (*array)->name);
    NT_ADD_LINE(job, body, "const void *const nm_places%d[] = {%s};", i, nt_join(job, arrays, ", "));
    NT_ADD_LINE(job, body, "__builtin_memcpy(nm_pointer%d, &nm_places%d[%s], sizeof(void *));", i, i,
                nt_text_of_expr(job, pointer->phase, NULL));
    parameters = nt_format(job, "%s, void *nm_pointer%d", parameters, i);
  }
  return parameters;
}

void nt_emit_replacement(FILE *out, const nt_program *program) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_uses uses = nt_find_uses(scop);
  uses.inspected = on_gpu ? nt_gathered_pointers(scop) : nt_pointers_that_may_overlap(scop);
  uses.watched = nt_exposed_scalars(scop);
  fprintf(out, "\n// The scop in %s: the schedule is %s.\n", scop->function.name, program->schedule);
  nt_emit_entry_points(out, program, "static ");
  nt_emit_inspector(out, program, uses.inspected, on_gpu ? NT_ON_ONE_THREAD : NT_ON_OPENMP_THREADS);
  nt_code *body = nt_code_derived_sizes(scop), *decline = nt_code_line(job, "return 0;");
  const char *fits = nt_text_of_condition(job, scop->valid_sizes, NULL), *overlap = nt_text_of_overlap(job, uses);
  if (fits)
    nt_code_add(job, body, nt_code_if(job, nt_format(job, "!(%s)", fits), decline, NULL));
  if (uses.inspected.count) {
    NT_ADD_LINE(job, body, "nm_span nm_spans[%d];", uses.inspected.count);
    NT_ADD_LINE(job, body, "%s_inspect(nm_spans%s);", program->prefix, nt_plain_parameters(scop, false));
  }
  if (overlap || on_gpu)
    nt_code_add(job, body, nt_code_uses(scop, uses));
  if (overlap)
    nt_code_add(job, body, nt_code_if(job, overlap, decline, NULL));
  add_run(program, uses, body);
  const char *outputs = add_last_values(out, program, body);
  NT_ADD_LINE(job, body, "return 1;");
  fprintf(out, "\n%sint %s(%s%s%s) {\n%s}\n", on_gpu ? "extern \"C\" " : "static ", program->prefix,
          nt_plain_parameters(scop, true) + 2, nt_watched_addresses(job, uses), outputs, nt_code_text(job, body));
}
