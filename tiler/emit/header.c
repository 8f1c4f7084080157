#include "tiler/emit/header.h"

#include "tiler/emit/drop_in.h"
#include "tiler/emit/file.h"

static void declare_drop_in(FILE *out, const nt_program *program) {
  const char *name = program->scop->function.name, *flat = nt_drop_in_signature(program, name, true);
  if (program->options.target == NT_CUDA)
    fprintf(out, "\n// It takes device pointers, and waits for the default stream.\n%s;\n", flat);
  else
    fprintf(out, "\n#ifdef __cplusplus\n%s;\n#else\n%s;\n#endif\n", flat, nt_drop_in_signature(program, name, false));
}

void nt_emit_header(FILE *out, const nt_program *program, bool is_first) {
  nt_emit_heading(out, program->scop, "its declarations");
  fputs(is_first ? "#pragma once\n\n" : "", out);
  fputs("#include <nestmark/tile.h>\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", out);
  fprintf(out, "size_t %s_scratch_bytes(const nm_tile_env *nm_env%s);\n\n", program->prefix,
          nt_after_env(program, true, true));
  fprintf(out, "// Returns NULL, or why it failed.\nconst char *%s_run(const nm_tile_env *nm_env%s);\n",
          program->prefix, nt_after_env(program, false, true));
  if (!program->options.prefix)
    declare_drop_in(out, program);
  fputs("\n#ifdef __cplusplus\n}\n#endif\n", out);
}
