#include "tiler/emit/drop_in.h"

#include "tiler/emit/file.h"

// C++ has no arrays of variable length, so there they are `flat`: a pointer is passed in the same way.
static const char *source_declaration(const nt_program *program, const nt_variable *parameter, bool flat) {
  nt_job *job = program->job;
  const bool is_array = parameter->extents.count;
  const char *text = nt_format(job, "%s%s %s%s", parameter->is_const && is_array ? "const " : "", parameter->type->name,
                               flat && is_array ? "*" : "", parameter->name);
  for (int d = 0; !flat && d < parameter->dimensions.count; d++)
    text = nt_format(job, "%s[%s]", text, nt_text_of_extent(job, parameter, d));
  return text;
}

const char *nt_drop_in_parameters(const nt_program *program, bool flat) {
  const nt_function *function = &program->scop->function;
  nt_texts declarations = {0};
  for (int i = 0; i < function->parameter_count; i++)
    NT_PUSH(program->job, declarations, source_declaration(program, function->variables.at[i], flat));
  return nt_join(program->job, declarations, ", ");
}

void nt_emit_drop_in(FILE *out, const nt_program *program) {
  const bool on_gpu = program->options.target == NT_CUDA;
  const char *name = program->scop->function.name;
  fprintf(out, "\n#include <nestmark/%s>\n", on_gpu ? "cuda/drop_in.cuh" : "openmp/drop_in.h");
  // Only the linker sees the source's name, which may be a keyword of C++ or be declared in a header.
  const char *head = nt_format(program->job, "%svoid %s_drop_in(%s)", on_gpu ? "extern \"C\" " : "", name,
                               nt_drop_in_parameters(program, on_gpu));
  fprintf(out, "\n%s __asm__(\"%s\");\n%s {\n", head, name, head);
  fprintf(out, "  const char *const nm_name = \"%s\";\n  nm_drop_in nm_call;\n", name);
  fprintf(out, "  nm_abort_on(nm_name, nm_drop_in_open(&nm_call));\n");
  fprintf(out, "  nm_abort_on(nm_name, nm_drop_in_reserve(&nm_call, %s_scratch_bytes(&nm_call.env%s)));\n", name,
          nt_after_env(program, true, false));
  fprintf(out, "  nm_abort_on(nm_name, %s_run(&nm_call.env%s));\n", name, nt_after_env(program, false, false));
  fprintf(out, "  nm_abort_on(nm_name, nm_drop_in_close(&nm_call));\n}\n");
}
