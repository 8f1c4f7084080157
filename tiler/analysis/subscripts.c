#include "tiler/analysis/subscripts.h"

static isl_stat take_piece(isl_set *where, isl_multi_aff *value, void *piece) {
  isl_set_free(where);
  *(isl_multi_aff **)piece = value;
  return isl_stat_ok;
}

isl_multi_aff *nt_linear_subscripts(nt_job *job, const nt_access *access) {
  isl_multi_aff *piece = NULL;
  if (isl_pw_multi_aff_n_piece(access->index) == 1)
    isl_pw_multi_aff_foreach_piece(access->index, take_piece, &piece);
  return piece && isl_multi_aff_involves_locals(nt_keep(job, piece)) == isl_bool_false ? piece : NULL;
}
