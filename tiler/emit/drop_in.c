#include "tiler/emit/drop_in.h"

#include "tiler/emit/file.h"

// C++ has no arrays of variable length; a pointer is passed in the same way.
static const char *source_declaration(const nt_program *program, const nt_variable *parameter) {
  nt_job *job = program->job;
  const bool flat = parameter->extents.count && program->options.target == NT_CUDA;
  const char *text = nt_format(job, "%s%s %s%s", parameter->is_const && parameter->extents.count ? "const " : "",
                               parameter->type->name, flat ? "*" : "", parameter->name);
  for (int d = 0; !flat && d < parameter->dimensions.count; d++)
    text = nt_format(job, "%s[%s]", text, nt_text_of_extent(job, parameter, d));
  return text;
}

void nt_emit_drop_in(FILE *out, const nt_program *program) {
  const char *linkage = program->options.target == NT_CUDA ? "extern \"C\" " : "";
  const char *name = program->scop->function.name;
  nt_texts declarations = {0};
  for (int i = 0; i < program->scop->function.parameter_count; i++)
    NT_PUSH(program->job, declarations, source_declaration(program, program->scop->function.variables.at[i]));
  // Only the linker sees the source's name, which may be a keyword of C++ or be declared in a header.
  const char *head =
      nt_format(program->job, "%svoid %s_drop_in(%s)", linkage, name, nt_join(program->job, declarations, ", "));
  fprintf(out, "\n%s __asm__(\"%s\");\n%s {\n", head, name, head);
  fprintf(out, "  const char *const nm_name = \"%s\";\n  nm_tile_env nm_env;\n", name);
  fprintf(out, "  nm_abort_on(nm_name, nm_env_open(&nm_env));\n");
  fprintf(out, "  nm_abort_on(nm_name, nm_env_reserve(&nm_env, %s_scratch_bytes(&nm_env%s)));\n", name,
          nt_after_env(program, true, false));
  fprintf(out, "  nm_abort_on(nm_name, %s_run(&nm_env%s));\n", name, nt_after_env(program, false, false));
  fprintf(out, "  nm_abort_on(nm_name, nm_env_close(&nm_env));\n}\n");
}
