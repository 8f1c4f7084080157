// Writes the function by which a harness calls the source.
#include "tiler/emit/file.h"
#include "tiler/emit/serial.h"

// A function that uses globals, or a scop alone, has no signature to call it by. Its loops are printed as they were
// read.
static void emit_copy(FILE *out, const nt_scop *scop, const nt_hints *hints, const char *prefix) {
  nt_emit_runtime_header(out, NT_OPENMP);
  fprintf(out, "\nstatic void %s_source(%s) {\n%s}\n", prefix, nt_plain_parameters(scop, true) + 2,
          nt_body_text(scop, nt_code_source(scop, false)));
  fprintf(out, "\nvoid %s_reference(const int64_t *nm_sizes, void *const *nm_arrays) {\n", prefix);
  fprintf(out, "  (void)nm_sizes;\n  %s_source(%s);\n}\n", prefix, nt_unpacked_arguments(scop, hints, NT_FLAT_ARRAYS));
}

// Its signature's arguments; and where it returns a value, the store of that.
static const char *call_of(const nt_scop *scop, const nt_hints *hints, nt_unpacking how) {
  const nt_function *function = &scop->function;
  nt_scop declared = *scop;
  declared.function.parameter_count = function->declared_count;
  const char *call = nt_format(scop->job, "%s(%s)", function->name, nt_unpacked_arguments(&declared, hints, how));
  int arrays = 0;
  for (int i = 0; i < function->declared_count; i++)
    arrays += function->variables.at[i]->role == NT_ARRAY;
  return function->result
             ? nt_format(scop->job, "*(%s *)nm_arrays[%d] = %s", function->result->type->name, arrays, call)
             : call;
}

// It includes no header, since a preprocessed source has them all inside. The function is renamed, and any main is
// dropped, so that several sources can share a program.
void nt_emit_reference(FILE *out, const nt_scop *scop, const nt_hints *hints, const char *prefix, const char *path,
                       bool is_variant) {
  nt_job *job = scop->job;
  if (strpbrk(path, "\"\r\n"))
    nt_fail(job, job->subject, "C cannot include a file whose path holds a quotation mark or a line break");
  const bool is_cuda = strrchr(path, '.') && strcmp(strrchr(path, '.'), ".cu") == 0;
  nt_emit_heading(out, scop, "its reference");
  const nt_function *function = &scop->function;
  if (!function->is_whole || function->parameter_count > function->declared_count + (function->result != NULL)) {
    if (is_variant)
      nt_fail(job, job->subject,
              "a variant of your own needs a function that takes all its arrays and sizes as parameters");
    emit_copy(out, scop, hints, prefix);
    return;
  }
  const char *renamed = nt_format(job, "%s_source", prefix);
  // The compiler or the build may define a macro, such as `linux`, that the source uses as a name.
  NT_EACH (nt_variable *const, variable, scop->function.variables)
    if (strcmp((*variable)->legal_name, (*variable)->source_name) != 0)
      fprintf(out, "#undef %s\n", (*variable)->source_name);
  fprintf(out, "#define main(...) static inline nm_main(__VA_ARGS__)\n#undef %s\n#define %s %s\n#include \"%s\"\n",
          scop->function.name, scop->function.name, renamed, path);
  fprintf(out, "\n%svoid %s_reference(const __INT64_TYPE__ *nm_sizes, void *const *nm_arrays) {\n",
          is_cuda ? "extern \"C\" " : "", prefix);
  fprintf(out, "  (void)nm_sizes;\n  %s;\n}\n", call_of(scop, hints, is_cuda ? NT_FLAT_ARRAYS : NT_UNTYPED_ARRAYS));
}
