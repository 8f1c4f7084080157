#include "tiler/emit/file.h"

#include "tiler/emit/drop_in.h"
#include "tiler/emit/serial.h"

void nt_emit_heading(FILE *out, const nt_scop *scop, const char *what) {
  fprintf(out, "// Written by nestmark-tile from the function %s: %s.\n", scop->function.name, what);
}

static nt_variables parameters_of(const nt_scop *scop) {
  return (nt_variables){scop->function.variables.at, scop->function.parameter_count};
}

const char *nt_unpacked_arguments(const nt_scop *scop, const nt_hints *hints, nt_unpacking how) {
  nt_job *job = scop->job;
  const nt_variables parameters = parameters_of(scop);
  nt_texts arguments = {0};
  for (int i = 0, sizes = 0, arrays = 0; i < parameters.count; i++) {
    const nt_role role = parameters.at[i]->role;
    const char *type = parameters.at[i]->type->name,
               *cast = how == NT_FLAT_ARRAYS ? nt_format(job, "(%s *)", type) : "";
    if (role == NT_SIZE)
      NT_PUSH(job, arguments, nt_format(job, "(%s)nm_sizes[%d]", type, sizes++));
    else if (how != NT_ONLY_SIZES)
      NT_PUSH(job, arguments,
              role == NT_ARRAY ? nt_format(job, "%snm_arrays[%d]", cast, arrays++)
                               : nt_format(job, "(%s)%.17g", type, hints->inputs[i].low));
  }
  return nt_join(job, arguments, ", ");
}

const char *nt_after_env(const nt_program *program, bool sizes_only, bool declared) {
  const nt_variables parameters = parameters_of(program->scop);
  const char *text = "";
  for (int i = 0; i < parameters.count; i++) {
    const nt_variable *parameter = parameters.at[i];
    const nt_use use = nt_statements_write(program->scop->statements, parameter) ? NT_WRITTEN : NT_READ;
    if (sizes_only && parameter->role != NT_SIZE)
      continue;
    text = nt_format(program->job, "%s, %s", text,
                     declared ? nt_program_declare(program, parameter, use) : parameter->name);
  }
  return text;
}

// Compilers warn of unused parameters.
static void emit_function(FILE *out, const nt_program *program, const char *head, bool sizes_only, nt_code *body) {
  const nt_variables parameters = parameters_of(program->scop);
  const char *text = nt_code_text(program->job, body);
  fprintf(out, "\n%s(const nm_tile_env *nm_env%s) {\n", head, nt_after_env(program, sizes_only, true));
  for (int i = -1; i < parameters.count; i++) {
    const char *name = i < 0 ? "nm_env" : parameters.at[i]->name;
    if ((i < 0 || !sizes_only || parameters.at[i]->role == NT_SIZE) && !nt_code_mentions(body, name))
      fprintf(out, "  (void)%s;\n", name);
  }
  fprintf(out, "%s}\n", text);
}

static nt_code *scratch_body(const nt_program *program) {
  nt_job *job = program->job;
  nt_texts pieces = {0};
  NT_EACH (const nt_scratch, piece, program->scratch)
    NT_PUSH(job, pieces, nt_format(job, "nm_scratch_piece(%s, sizeof(%s))", piece->length, piece->type));
  nt_code *body = nt_code_derived_sizes(program->scop);
  NT_ADD_LINE(job, body, "return %s;", pieces.count ? nt_join(job, pieces, " +\n       ") : "0");
  return body;
}

static nt_code *run_body(const nt_program *program) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  nt_code *body = nt_code_derived_sizes(scop);
  nt_code_add(job, body, nt_code_check_sizes(scop));
  // The other products' own code is all that calls them.
  const nt_uses uses = nt_find_uses(scop);
  const char *overlap = program->options.product == NT_SINGLE ? nt_text_of_overlap(job, uses) : NULL;
  if (overlap) {
    nt_code_add(job, body, nt_code_uses(scop, uses));
    nt_code_add(job, body, nt_code_if(job, overlap, nt_code_line(job, "return \"its arrays overlap\";"), NULL));
  }
  if (program->scratch.count) {
    const char *short_of = nt_format(job, "nm_env->scratch_bytes < %s_scratch_bytes(nm_env%s)", program->prefix,
                                     nt_after_env(program, true, false));
    nt_code_add(job, body, nt_code_if(job, short_of, nt_code_line(job, "return \"too little scratch memory\";"), NULL));
    nt_code_add(job, body, nt_code_constant(job, "char *", "nm_cursor", "(char *)nm_env->scratch"));
  }
  NT_EACH (const nt_scratch, piece, program->scratch)
    nt_code_add(job, body,
                nt_code_constant(job, nt_format(job, "%s *const __restrict__", piece->type), piece->name,
                                 nt_format(job, "(%s *)nm_scratch_take(&nm_cursor, %s, sizeof(%s))", piece->type,
                                           piece->length, piece->type)));
  for (int i = 0; i < scop->invariants.count; i++) {
    const nt_variable *invariant = scop->invariants.at[i];
    if (invariant->definition)
      nt_code_add(job, body,
                  nt_code_constant(job, nt_format(job, "const %s", invariant->type->name), invariant->name,
                                   nt_text_of_expr(job, invariant->definition, NULL)));
  }
  for (int i = 0; i < scop->temporaries.count; i++)
    if (nt_program_holds_by_value(program, scop->temporaries.at[i]))
      nt_code_add(job, body,
                  nt_code_constant(job, scop->temporaries.at[i]->type->name, scop->temporaries.at[i]->name, "0"));
  NT_EACH (nt_variable *const, temporary, scop->temporaries) // compilers warn of one that is only set
    if (nt_program_holds_by_value(program, *temporary) && nt_code_mentions(program->body, (*temporary)->name) &&
        isl_union_map_n_map(nt_scop_accesses(scop, *temporary, false)) == 0)
      NT_ADD_LINE(job, body, "(void)%s;", (*temporary)->name);
  nt_code_add(job, body, program->body);
  nt_code_add(job, body, nt_code_line(job, "return NULL;"));
  return body;
}

void nt_emit_entry_points(FILE *out, const nt_program *program, const char *linkage) {
  nt_job *job = program->job;
  for (int i = 0; i < program->headers.count; i++)
    fprintf(out, "#include <nestmark/%s>\n", program->headers.at[i]);
  NT_EACH (const nt_definition, d, program->definitions)
    fprintf(out, "\n%s %s%s\n", d->before, d->name, d->after);
  emit_function(out, program, nt_format(job, "%ssize_t %s_scratch_bytes", linkage, program->prefix), true,
                scratch_body(program));
  emit_function(out, program, nt_format(job, "%sconst char *%s_run", linkage, program->prefix), false,
                run_body(program));
}

void nt_emit_runtime_header(FILE *out, nt_target target) {
  fprintf(out, "#include <nestmark/%s>\n", target == NT_CUDA ? "cuda.cuh" : "openmp.h");
}

void nt_emit_call_headers(FILE *out, nt_target target) {
  fprintf(out, "\n#include <nestmark/%s>\n", target == NT_CUDA ? "cuda/drop_in.cuh" : "openmp/drop_in.h");
}

void nt_emit_definitions(FILE *out, const char *const *flags) {
  for (; flags && *flags; flags++) {
    const char *name = *flags + 2, *value = strchrnul(name, '=');
    if (strncmp(*flags, "-D", 2) == 0)
      fprintf(out, "#ifndef %.*s\n#define %.*s %s\n#endif\n", (int)strcspn(name, "(="), name, (int)(value - name), name,
              *value ? value + 1 : "1");
  }
}

void nt_emit_inspector(FILE *out, const nt_program *program, nt_variables arrays, nt_inspection how) {
  const nt_scop *scop = program->scop;
  if (arrays.count)
    fprintf(out,
            "\n// Finds the elements that the loops gather.\nstatic %svoid %s_inspect(nm_span *nm_spans%s) {\n%s}\n",
            how == NT_ON_CUDA_THREADS ? "__global__ " : "", program->prefix, nt_plain_parameters(scop, true),
            nt_body_text(scop, nt_code_inspector(scop, arrays, how)));
}

void nt_emit_single(FILE *out, const nt_program *program) {
  const char *linkage = program->options.target == NT_CUDA ? "extern \"C\" " : "";
  nt_emit_heading(out, program->scop, nt_format(program->job, "the schedule is %s", program->schedule));
  nt_emit_runtime_header(out, program->options.target);
  nt_emit_entry_points(out, program, linkage);
  if (!program->options.prefix)
    nt_emit_drop_in(out, program);
}

static void emit_unpacking(FILE *out, const nt_program *program, const nt_hints *hints) {
  const char *prefix = program->prefix, *sizes = nt_unpacked_arguments(program->scop, hints, NT_ONLY_SIZES);
  fprintf(out, "\nstatic size_t %s_packed_scratch_bytes(const nm_tile_env *nm_env, const int64_t *nm_sizes) {\n",
          prefix);
  fprintf(out, "  (void)nm_sizes;\n  return %s_scratch_bytes(nm_env%s%s);\n}\n", prefix, *sizes ? ", " : "", sizes);
  fprintf(out,
          "\nstatic const char *%s_packed_run(const nm_tile_env *nm_env, const int64_t *nm_sizes, void *const "
          "*nm_arrays) {\n",
          prefix);
  fprintf(out, "  (void)nm_sizes;\n  return %s_run(nm_env, %s);\n}\n", prefix,
          nt_unpacked_arguments(program->scop, hints, NT_FLAT_ARRAYS));
}

void nt_emit_variants(FILE *out, nt_variants variants, const char *prefix, const nt_hints *hints) {
  const nt_program *first = variants.at[0].program;
  const bool on_gpu = first->options.target == NT_CUDA;
  nt_emit_heading(out, first->scop, "every variant");
  nt_emit_runtime_header(out, first->options.target);
  fputs("#include <nestmark/descriptor.h>\n", out);
  NT_EACH (const nt_variant, variant, variants) {
    fprintf(out, "\n// %s\n", variant->name);
    nt_emit_entry_points(out, variant->program, "static ");
    emit_unpacking(out, variant->program, hints);
  }
  fprintf(out,
          on_gpu ? "\nextern \"C\" const nm_tile_variant %s_cuda[] = {\n"
                 : "\nconst nm_tile_variant NM_TILE_TABLE(%s_openmp)[] = {\n",
          prefix);
  NT_EACH (const nt_variant, variant, variants)
    fprintf(out, "  {\"%s\", %s, %s_packed_scratch_bytes, %s_packed_run},\n", variant->name,
            variant->program->options.schedule == NT_TUNED ? "true" : "false", variant->program->prefix,
            variant->program->prefix);
  fputs("  {NULL, false, NULL, NULL},\n};\n", out);
}
