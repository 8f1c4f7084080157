// The drop-in checks what the tiled loops assume, and runs the source's own where that does not hold.
#include "tiler/emit/drop_in.h"

#include "tiler/emit/file.h"
#include "tiler/emit/serial.h"

// C++ has no arrays of variable length, so there they are `flat`: a pointer is passed in the same way.
static const char *source_declaration(const nt_program *program, const nt_variable *parameter, bool flat) {
  nt_job *job = program->job;
  const bool is_array = parameter->declared.count;
  flat |=
      parameter->origin.has_structs || parameter->is_flat || (parameter->is_pointer && parameter->declared.count == 1);
  const char *text = nt_format(job, "%s%s %s%s", parameter->is_const && is_array ? "const " : "",
                               parameter->origin.has_structs ? "void" : parameter->type->name,
                               flat && is_array ? "*" : "", parameter->name);
  for (int d = 0; !flat && d < parameter->declared.count; d++) {
    const char *extent = parameter->declared.at[d] ? nt_text_of_extent(job, parameter, d) : "";
    text = nt_format(job, "%s[%s]", text,
                     strstr(extent, "nm_") ? nt_text_of_expr(job, parameter->declared.at[d], NULL) : extent);
  }
  return text;
}

const char *nt_drop_in_signature(const nt_program *program, const char *name, bool flat) {
  const nt_function *function = &program->scop->function;
  nt_texts declarations = {0};
  for (int i = 0; i < function->declared_count; i++)
    NT_PUSH(program->job, declarations, source_declaration(program, function->variables.at[i], flat));
  return nt_format(program->job, "%s %s(%s)", function->result ? function->result->type->name : "void", name,
                   declarations.count ? nt_join(program->job, declarations, ", ") : "void");
}

// Returns the code that runs them.
static nt_code *emit_source_loops(FILE *out, const nt_program *program) {
  const nt_scop *scop = program->scop;
  nt_job *job = program->job;
  const char *name = nt_format(job, "%s_source", program->prefix), *arguments = nt_plain_parameters(scop, false);
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_code *body = nt_code_source(scop, true);
  fprintf(out, "\n// The source's loops, on one thread.\nstatic %svoid %s(char *nm_cursor%s) {\n%s%s}\n",
          on_gpu ? "__global__ " : "", name, nt_plain_parameters(scop, true),
          nt_code_mentions(body, "nm_cursor") ? "" : "  (void)nm_cursor;\n", nt_body_text(scop, body));
  return nt_code_line(
      job,
      on_gpu
          ? nt_format(job, "NM_TRY(nm_launch(&nm_call.env, %s, nm_dim(1), nm_dim(1), (char *)nm_call.env.scratch%s));",
                      name, arguments)
          : nt_format(job, "%s((char *)nm_call.env.scratch%s);", name, arguments));
}

// On the GPU, the result and the inspector's spans come after the rest of the scratch memory.
static void add_preparation(const nt_program *program, nt_uses uses, const char *fits, nt_code *body) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const nt_variable *result = scop->function.result;
  const bool has_extra = program->options.target == NT_CUDA && (result || uses.inspected.count);
  NT_ADD_LINE(job, body, "nm_drop_in nm_call;");
  NT_ADD_LINE(job, body, "NM_TRY(nm_drop_in_open(&nm_call));");
  const char *bytes =
      nt_format(job, "%s_scratch_bytes(&nm_call.env%s)", program->prefix, nt_after_env(program, true, false));
  bytes = fits ? nt_format(job, "nm_fits ? %s : 0", bytes) : bytes;
  const char *source_bytes = nt_text_of_source_scratch(scop);
  NT_ADD_LINE(job, body, "const size_t nm_bytes = %s;",
              strcmp(source_bytes, "0") == 0 ? bytes : nt_format(job, "nm_max(%s, %s)", bytes, source_bytes));
  NT_ADD_LINE(job, body, "NM_TRY(nm_drop_in_reserve(&nm_call, nm_bytes%s));",
              has_extra ? nt_format(job, " + %d * sizeof(nm_span)", 1 + uses.inspected.count) : "");
  if (has_extra)
    NT_ADD_LINE(job, body, "nm_span *const nm_extra = (nm_span *)((char *)nm_call.env.scratch + nm_bytes);");
  if (has_extra && result) {
    NT_ADD_LINE(job, body, "%s *const nm_returned = %s;", result->type->name, result->name);
    NT_ADD_LINE(job, body, "%s = (%s *)nm_extra;", result->name, result->type->name);
  }
  if (!uses.inspected.count)
    return;
  NT_ADD_LINE(job, body, "nm_span nm_spans[%d];", uses.inspected.count);
  if (program->options.target == NT_CUDA)
    NT_ADD_LINE(job, body, "NM_TRY(nm_inspect(&nm_call.env, nm_spans, nm_extra + 1, %s_inspect%s));", program->prefix,
                nt_plain_parameters(scop, false));
  else
    NT_ADD_LINE(job, body, "%s_inspect(nm_spans%s);", program->prefix, nt_plain_parameters(scop, false));
}

static void emit_checked_call(FILE *out, const nt_program *program, nt_uses uses) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_emit_inspector(out, program, uses.inspected, on_gpu ? NT_ON_CUDA_THREADS : NT_ON_OPENMP_THREADS);
  const char *fits = nt_text_of_condition(job, scop->valid_sizes, NULL), *overlap = nt_text_of_overlap(job, uses);
  nt_code *body = nt_code_derived_sizes(scop);
  nt_texts conditions = {0};
  if (fits) {
    NT_ADD_LINE(job, body, "const bool nm_fits = %s;", fits);
    NT_PUSH(job, conditions, "nm_fits");
  }
  add_preparation(program, uses, fits, body);
  if (overlap) {
    nt_code_add(job, body, nt_code_uses(scop, uses));
    NT_PUSH(job, conditions, nt_format(job, "!%s", overlap));
  }
  nt_code *tiled = nt_code_line(
      job, nt_format(job, "NM_TRY(%s_run(&nm_call.env%s));", program->prefix, nt_plain_parameters(scop, false)));
  nt_code_add(job, body,
              conditions.count
                  ? nt_code_if(job, nt_join(job, conditions, " && "), tiled, emit_source_loops(out, program))
                  : tiled);
  if (on_gpu && scop->function.result)
    NT_ADD_LINE(job, body, "NM_TRY(nm_download(&nm_call.env, nm_returned, %s, nm_elements(0, 1)));",
                scop->function.result->name);
  NT_ADD_LINE(job, body, "return nm_drop_in_close(&nm_call);");
  fprintf(out, "\nstatic const char *%s_call(%s%s) {\n%s}\n", program->prefix, nt_plain_parameters(scop, true) + 2,
          nt_watched_addresses(job, uses), nt_code_text(job, body));
}

// The linker finds a global by its name, whatever the output's headers declare.
static const char *emit_global(FILE *out, const nt_program *program, const nt_variable *global) {
  const nt_origin *origin = &global->origin;
  if (origin->is_static || program->options.target == NT_CUDA)
    nt_fail(program->job, global->position,
            "a drop-in%s cannot reach the %s '%s': pass it as a parameter, or use --emit program",
            origin->is_static ? "" : " for CUDA", origin->is_static ? "static variable" : "global",
            global->source_name);
  const bool is_array = global->declared.count && !origin->is_scalar && !origin->holds_address;
  fprintf(out, "extern %s %snm_global_%s%s __asm__(\"%s\");\n", global->type->name, origin->holds_address ? "*" : "",
          global->name, is_array ? "[]" : "", origin->spelling);
  return nt_format(program->job, "%snm_global_%s", origin->is_scalar ? "&" : "", global->name);
}

void nt_emit_drop_in(FILE *out, const nt_program *program) {
  nt_job *job = program->job;
  const nt_function *function = &program->scop->function;
  const bool on_gpu = program->options.target == NT_CUDA;
  nt_uses uses = nt_find_uses(program->scop);
  uses.inspected = nt_pointers_that_may_overlap(program->scop);
  uses.watched = nt_exposed_scalars(program->scop);
  nt_emit_call_headers(out, program->options.target);
  emit_checked_call(out, program, uses);
  fputc('\n', out);
  nt_texts arguments = {0};
  for (int i = 0; i < function->parameter_count; i++) {
    const nt_variable *parameter = function->variables.at[i];
    const bool needs_cast = parameter->declared.count > 1 || parameter->origin.has_structs;
    const char *cast = nt_format(job, "(%s%s *)", parameter->is_const ? "const " : "", parameter->type->name);
    NT_PUSH(job, arguments,
            parameter == function->result   ? "&nm_result"
            : i >= function->declared_count ? emit_global(out, program, parameter)
                                            : nt_format(job, "%s%s", needs_cast ? cast : "", parameter->name));
  }
  NT_EACH (nt_variable *const, scalar, uses.watched)
    NT_PUSH(job, arguments, nt_format(job, "&nm_global_%s", (*scalar)->name));
  // Only the linker sees the source's name, which may be a keyword of C++ or be declared in a header.
  const char *head = nt_format(job, "%s%s", on_gpu ? "extern \"C\" " : "",
                               nt_drop_in_signature(program, nt_format(job, "%s_drop_in", function->name), on_gpu));
  fprintf(out, "%s __asm__(\"%s\");\n%s {\n", head, function->name, head);
  if (function->result)
    fprintf(out, "  %s nm_result = 0;\n", function->result->type->name);
  fprintf(out, "  nm_abort_on(\"%s\", %s_call(%s));\n%s}\n", function->name, program->prefix,
          nt_join(job, arguments, ", "), function->result ? "  return nm_result;\n" : "");
}
