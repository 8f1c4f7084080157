#include "tiler/emit/checks.h"

#include "tiler/analysis/dependences.h"

nt_code *nt_code_check_sizes(const nt_scop *scop) {
  nt_job *job = scop->job;
  const char *valid = nt_text_of_condition(job, scop->valid_sizes, NULL);
  if (!valid)
    return nt_code_block(job, false);
  const char *message = nt_text_quoted(job, nt_format(job, "the loops overrun an array unless %s", valid));
  return nt_code_if(job, nt_format(job, "!(%s)", valid), nt_code_line(job, nt_format(job, "return %s;", message)),
                    NULL);
}

nt_uses nt_find_uses(const nt_scop *scop) {
  nt_uses uses = {0};
  NT_EACH (nt_variable *const, array, scop->function.variables)
    if ((*array)->role == NT_ARRAY && nt_statements_using(scop->job, scop->statements, *array).count)
      NT_PUSH(scop->job, uses.arrays, *array);
  return uses;
}

nt_variables nt_pointers_that_may_overlap(const nt_scop *scop) {
  bool may_overlap = false;
  NT_EACH (nt_variable *const, array, scop->function.variables)
    may_overlap |= (*array)->role == NT_ARRAY && !(*array)->is_restrict && *array != scop->function.result &&
                   nt_statements_write(scop->statements, *array);
  const nt_variables gathered = nt_gathered_pointers(scop);
  nt_variables pointers = {0};
  NT_EACH (nt_variable *const, pointer, gathered)
    if (may_overlap && !(*pointer)->is_restrict)
      NT_PUSH(scop->job, pointers, *pointer);
  return pointers;
}

const char *nt_text_of_inspected(nt_job *job, nt_uses uses, const nt_variable *array) {
  for (int i = 0; i < uses.inspected.count; i++)
    if (uses.inspected.at[i] == array)
      return nt_format(job, "nm_spans[%d]", i);
  return NULL;
}

nt_code *nt_code_uses(const nt_scop *scop, nt_uses uses) {
  nt_job *job = scop->job;
  nt_texts rows = {0};
  NT_EACH (nt_variable *const, array, uses.arrays) {
    const char *span = nt_format(job, "nm_elements(0, %s)", nt_text_of_length(job, *array));
    const char *inspected = nt_text_of_inspected(job, uses, *array);
    NT_PUSH(job, rows,
            nt_format(job, "{%s, sizeof(%s), %s, %s}", (*array)->name, (*array)->type->name,
                      inspected ? nt_format(job, "nm_elements_of_both(%s, %s)", span, inspected) : span,
                      nt_statements_write(scop->statements, *array) ? "true" : "false"));
  }
  NT_EACH (nt_variable *const, scalar, uses.watched)
    NT_PUSH(job, rows, nt_format(job, "{nm_at_%s, sizeof(%s), {0, 1}, false}", (*scalar)->name, (*scalar)->type->name));
  return nt_code_line(job, nt_format(job, "const nm_array_use nm_uses[] = {\n  %s};", nt_join(job, rows, ",\n  ")));
}

const char *nt_text_of_overlap(nt_job *job, nt_uses uses) {
  const int count = uses.arrays.count + uses.watched.count;
  return count > 1 ? nt_format(job, "nm_arrays_overlap(nm_uses, %d)", count) : NULL;
}

nt_variables nt_exposed_scalars(const nt_scop *scop) {
  nt_variables scalars = {0};
  NT_EACH (nt_variable *const, scalar, scop->function.variables)
    if ((*scalar)->origin.is_exposed)
      NT_PUSH(scop->job, scalars, *scalar);
  return scalars;
}

const char *nt_watched_addresses(nt_job *job, nt_uses uses) {
  const char *text = "";
  NT_EACH (nt_variable *const, scalar, uses.watched)
    text = nt_format(job, "%s, const void *nm_at_%s", text, (*scalar)->name);
  return text;
}
