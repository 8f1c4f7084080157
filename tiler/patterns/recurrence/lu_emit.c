// The source's arithmetic has been proved to be the runtime's, so a factorisation is one call.
#include "tiler/patterns/recurrence/lu.h"

static const struct {
  const char *constant, *factors;
} forms[] = {[NT_UNIT_LOWER] = {"NM_UNIT_LOWER", "L U, with ones on the diagonal of L"},
             [NT_UNIT_UPPER] = {"NM_UNIT_UPPER", "L U, with ones on the diagonal of U"},
             [NT_SYMMETRIC] = {"NM_SYMMETRIC", "L times its transpose"}};

static void write_lu(nt_program *program, const nt_region *region) {
  nt_job *job = program->job;
  const nt_lu *lu = region->match;
  const bool on_gpu = program->options.target == NT_CUDA;
  const char *first = nt_text_of_value(job, lu->first, NULL), *order = nt_text_of_value(job, lu->order, NULL);
  const char *corner = nt_text_of_element(job, lu->matrix, (nt_texts){(const char *[]){first, first}, 2});
  const char *form = forms[lu->form].constant;
  const char *flags =
      nt_program_add_scratch(program, "flags", "nm_counter", nt_format(job, "nm_lu_flags_length(nm_env, %s)", order));
  const char *arguments =
      nt_format(job, "nm_env, &%s, %s, %s, %s", corner, order, nt_text_of_extent(job, lu->matrix, 1), flags);
  const char *call = on_gpu
                         ? nt_format(job, "NM_TRY(nm_lu_factor<%s>(%s));", form, arguments)
                         : nt_format(job, "nm_lu_factor_f%d(%s, %s, %s);", 8 * lu->matrix->type->bytes, arguments, form,
                                     nt_program_add_scratch(program, "work", "char",
                                                            nt_format(job, "nm_lu_work_bytes(nm_env, %s)", order)));
  NT_PUSH(job, program->headers, on_gpu ? "recurrence/lu.cuh" : "recurrence/lu_openmp.h");
  const char *square = nt_format(job, "nm_env, &%s, %s, %s", corner, order, nt_text_of_extent(job, lu->matrix, 1));
  const char *transpose = on_gpu ? nt_format(job, "NM_TRY(nm_lu_transpose(%s));", square)
                                 : nt_format(job, "nm_lu_transpose_f%d(%s);", 8 * lu->matrix->type->bytes, square);
  const char *const steps[] = {transpose, call, transpose};
  nt_code *code = nt_code_block(job, false);
  for (int s = !lu->is_transposed; s < 2 + lu->is_transposed; s++)
    nt_code_add(job, code, nt_code_line(job, steps[s]));
  nt_program_add_unless_empty(program, lu->written, code);
  nt_program_note(program, "%s is factored into %s; each tile takes the factors of others as they are finished",
                  lu->matrix->source_name, forms[lu->form].factors);
}

// The matcher proves the flow of every value, which says more than an order could.
static const char *match_lu(nt_offer offer, nt_region *region) {
  *region = (nt_region){.kind = "recurrence", .statements = offer.components.at[0]};
  if (nt_deepest_statements(offer.scop->job, region->statements).at[0]->depth < 3)
    return "";
  return nt_match_lu(offer.scop, region->statements, &region->match);
}

const nt_pattern nt_lu_pattern = {"factorisation", match_lu, write_lu};
