#include "tiler/analysis/subscripts.h"

#include "tiler/read/affine.h"

static isl_stat take_piece(isl_set *where, isl_multi_aff *value, void *piece) {
  isl_set_free(where);
  *(isl_multi_aff **)piece = value;
  return isl_stat_ok;
}

isl_multi_aff *nt_only_piece(nt_job *job, isl_pw_multi_aff *function) {
  isl_multi_aff *piece = NULL;
  if (isl_pw_multi_aff_n_piece(function) == 1)
    isl_pw_multi_aff_foreach_piece(function, take_piece, &piece);
  return nt_keep(job, piece);
}

isl_multi_aff *nt_linear_subscripts(nt_job *job, const nt_access *access) {
  isl_multi_aff *piece = nt_only_piece(job, access->index);
  return piece && isl_multi_aff_involves_locals(piece) == isl_bool_false ? piece : NULL;
}

bool nt_constant_offset(nt_job *job, isl_pw_aff *from, isl_pw_aff *to, int most, int *offset) {
  return nt_is_number(nt_keep(job, isl_pw_aff_sub(isl_pw_aff_copy(to), isl_pw_aff_copy(from))), most, offset);
}

nt_loops nt_counters_used(const nt_expr *expr) {
  nt_loops used = expr->kind == NT_COUNTER ? 1U << expr->level : 0;
  for (int i = 0; expr->kind != NT_ACCESS && i < expr->operands.count; i++)
    used |= nt_counters_used(expr->operands.at[i]);
  return used;
}
