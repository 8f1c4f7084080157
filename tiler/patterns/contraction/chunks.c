// A product whose matrices are copied runs in chunks: runtime/nestmark/contraction/chunks.h.
#include "tiler/patterns/contraction/writer.h"

static const char *roles_of(const nt_product_writer *w, nt_copy copy) {
  nt_texts bits = {0};
  for (nt_loop_role role = 0; role < NT_ROLE_COUNT; role++)
    if (nt_loops_of_levels(copy.levels) & nt_loops_of_levels(w->c->levels[role]))
      NT_PUSH(w->job, bits, nt_format(w->job, "1 << %s", nt_role_names[role]));
  return nt_join(w->job, bits, " | ");
}

static void describe_copies(const nt_product_writer *w, nt_copies copies, nt_code *code) {
  nt_job *job = w->job;
  nt_texts outer = {0}, inner = {0}, roles = {0};
  for (nt_loop_role role = 0; role < NT_ROLE_COUNT; role++) {
    const nt_levels levels = w->c->levels[role];
    const nt_levels rest = levels.count ? (nt_levels){levels.at + 1, levels.count - 1} : levels;
    NT_PUSH(job, outer, nt_product_trips(w, (nt_levels){levels.at, levels.count > 0}));
    NT_PUSH(job, inner, nt_product_trips(w, rest));
  }
  NT_EACH (const nt_copy, copy, copies)
    NT_PUSH(job, roles, roles_of(w, *copy));
  NT_ADD_LINE(job, code, "const nm_copies nm_made = {");
  NT_ADD_LINE(job, code, "    /* outer */ {%s},", nt_join(job, outer, ", "));
  NT_ADD_LINE(job, code, "    /* inner */ {%s},", nt_join(job, inner, ", "));
  NT_ADD_LINE(job, code, "    /* array_bytes */ %s,", nt_text_of_parameter_bytes(w->program->scop));
  NT_ADD_LINE(job, code, "    /* element_bytes */ sizeof(%s),", w->element);
  NT_ADD_LINE(job, code, "    /* at_once */ %s,", w->c->reads_result_array ? "true" : "false");
  NT_ADD_LINE(job, code, "    /* roles */ {%s}};", nt_join(job, roles, ", "));
}

const char *nt_product_plan_chunks(const nt_product_writer *w, nt_copies copies, const char *repays) {
  nt_job *job = w->job;
  nt_code *body = nt_code_block(job, false);
  const char *const conditions[] = {nt_text_of_condition(job, w->c->guard, NULL), repays};
  for (int i = 0; i < 2; i++)
    if (conditions[i])
      nt_code_add(
          job, body,
          nt_code_if(job, nt_format(job, "!(%s)", conditions[i]), nt_code_line(job, "return nm_no_chunks();"), NULL));
  describe_copies(w, copies, body);
  NT_ADD_LINE(job, body, "return nm_plan_chunks(nm_env, &nm_made);");

  nt_texts parameters = {0}, arguments = {0};
  NT_PUSH(job, parameters, "const nm_tile_env *nm_env");
  NT_PUSH(job, arguments, "nm_env");
  nt_program_pass(w->program, body, (nt_statements){0}, NT_READ, &parameters, &arguments);
  const char *signature = nt_format(job, "(%s)", nt_join(job, parameters, ", "));
  return nt_format(job, "%s(%s)", nt_program_define(w->program, "static nm_chunks", "chunks", signature, body),
                   nt_join(job, arguments, ", "));
}

nt_code *nt_product_for_chunks(const nt_product_writer *w, nt_copies copies, nt_code *body) {
  nt_job *job = w->job;
  nt_code *chunk = nt_code_block(job, false);
  NT_ADD_LINE(job, chunk, "const nm_chunk nm_current = nm_chunk_at(&nm_plan, nm_number);");
  NT_ADD_LINE(job, chunk, "char *nm_free = nm_work;");
  NT_ADD_LINE(job, chunk, "void *const nm_product_work = nm_scratch_take(&nm_free, nm_plan.work_bytes, 1);");
  NT_EACH (const nt_copy, copy, copies)
    NT_ADD_LINE(job, chunk, "%s *const __restrict__ %s = (%s *)nm_scratch_take(&nm_free, %s, sizeof(%s));", w->element,
                copy->name, w->element, nt_product_trips(w, copy->levels), w->element);
  nt_code_add(job, chunk, body);
  const nt_code header = {.type = "int64_t", .name = "nm_number", .first = "0", .limit = "nm_plan.count", .step = 1};
  return nt_code_for(job, header, chunk);
}
