#include "tiler/patterns/recurrence/instance.h"

#include "tiler/patterns/recurrence/coordinates.h"

#include <ctype.h>

// Compilers warn of unused parameters.
static nt_code *whole_body(nt_job *job, const nt_method *method, const char *parameters, nt_code *before) {
  nt_code *body = nt_code_block(job, false);
  nt_code_add(job, before, method->body);
  nt_code_prune(before);
  char *rest = nt_format(job, "%s", parameters);
  for (const char *parameter; (parameter = strsep(&rest, ",")) && *parameter;) {
    const char *name = strrchr(parameter, ' ');
    name += strspn(name, " *&");
    if (!nt_code_mentions(before, name))
      NT_ADD_LINE(job, body, "(void)%s;", name);
  }
  nt_code_add(job, body, before);
  return body;
}

const char *nt_define_instance(nt_program *program, const nt_instance *instance, const char **value) {
  nt_job *job = program->job;
  const bool on_gpu = program->options.target == NT_CUDA;
  const char *name = nt_format(job, "%s_%s%d", program->prefix, instance->stem, program->definitions.count);
  nt_code *all = nt_code_block(job, false);
  NT_EACH (const nt_method, method, instance->methods)
    nt_code_add(job, all, method->body);
  nt_texts members = {0}, arguments = {0};
  nt_program_pass(program, all, instance->statements, NT_EXCHANGED, &members, &arguments);
  NT_EACH (const nt_variable *const, buffer, instance->buffers) {
    NT_PUSH(job, members, nt_format(job, "%s *%s", (*buffer)->type->name, (*buffer)->name));
    NT_PUSH(job, arguments, (*buffer)->name);
  }
  if (!members.count && !on_gpu) { // C has no empty struct
    NT_PUSH(job, members, "char nm_nothing");
    NT_PUSH(job, arguments, "0");
  }
  nt_writer text;
  FILE *out = nt_writer_open(&text);
  fputs(" {\n", out);
  if (on_gpu)
    fprintf(out, "  using nm_element = %s;\n", instance->element->name);
  NT_EACH (const char *const, member, members)
    fprintf(out, "  %s;\n", *member);
  for (int m = 0; on_gpu && m < instance->members.count; m++)
    fprintf(out, "  %s;\n", instance->members.at[m]);
  if (!on_gpu)
    fprintf(out, "} %s;\n", name);
  NT_EACH (const nt_method, method, instance->methods) {
    nt_code *before = nt_code_block(job, false);
    const char *parameters =
        on_gpu ? method->parameters
               : nt_format(job, "const %s *nm_with%s%s", name, *method->parameters ? ", " : "", method->parameters);
    for (int m = 0; !on_gpu && m < members.count; m++)
      if (nt_code_mentions(method->body, arguments.at[m]) && !isdigit((unsigned char)*arguments.at[m]))
        NT_ADD_LINE(job, before, "%s = nm_with->%s;", members.at[m], arguments.at[m]);
    const char *body = nt_code_text(job, whole_body(job, method, parameters, before));
    if (on_gpu)
      fprintf(out, "\n__device__ __forceinline__ %s %s(%s) const {\n%s}\n", method->result, method->name, parameters,
              body);
    else
      fprintf(out, "\nNM_INLINE %s %s_%s(%s) {\n%s}\n", method->result, name, method->name, parameters, body);
  }
  if (on_gpu)
    fputs("};", out);
  else
    fprintf(out, "\n#define NM_INSTANCE %s\n#define NM_ELEMENT %s\n#include <nestmark/%s>", name,
            instance->element->name, instance->header);
  NT_PUSH(job, program->definitions,
          (nt_definition){name, on_gpu ? "struct" : "typedef struct", nt_writer_close(job, &text)});
  *value = nt_format(job, on_gpu ? "%s{%s}" : "&(%s){%s}", name, nt_join(job, arguments, ", "));
  return name;
}

const char *nt_text_of_view(nt_job *job, const nt_variable *array, isl_multi_aff *subscripts, const int axes[3]) {
  const char *text = nt_format(job, "nm_view_of(%s, %s", array->name,
                               nt_text_of_offset(job, array, subscripts, (const char *[]){"0", "0", "0"}));
  for (int a = 0; a < 3; a++)
    text = nt_format(job, "%s, %s", text, axes[a] < 0 ? "0" : nt_text_of_stride(job, array, subscripts, axes[a]));
  return nt_format(job, "%s)", text);
}
