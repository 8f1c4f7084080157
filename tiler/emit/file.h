// Whole output files.
#pragma once

#include "tiler/emit/program.h"
#include "tiler/read/hints.h"

// The entry points PREFIX_scratch_bytes and PREFIX_run, and with no --prefix the drop-in wrapper.
void nt_emit_single(FILE *out, const nt_program *program);

typedef struct nt_variant {
  const char *name;
  const nt_program *program;
} nt_variant;

typedef NT_LIST(nt_variant) nt_variants;

// The table PREFIX_openmp or PREFIX_cuda of runtime/nestmark/descriptor.h.
void nt_emit_variants(FILE *out, nt_variants variants, const char *prefix, const nt_hints *hints);

// PREFIX_descriptor, and the function PREFIX_reference that it points to, whose file includes the source by `path`.
void nt_emit_descriptor(FILE *out, const nt_scop *scop, const nt_hints *hints, const char *prefix);
void nt_emit_reference(FILE *out, const nt_scop *scop, const nt_hints *hints, const char *prefix, const char *path);

// What these share.

void nt_emit_heading(FILE *out, const nt_scop *scop, const char *what);

typedef enum { NT_ONLY_SIZES, NT_FLAT_ARRAYS, NT_UNTYPED_ARRAYS } nt_unpacking;

// The function's arguments, from `nm_sizes`, `nm_arrays` and the scalars' values.
const char *nt_unpacked_arguments(const nt_scop *scop, const nt_hints *hints, nt_unpacking how);

// What follows the environment in an entry point's parameters, or in the drop-in's call of it.
const char *nt_after_env(const nt_program *program, bool sizes_only, bool declared);

// Returns why, if the sizes would take an access out of bounds.
nt_code *nt_code_check_sizes(const nt_scop *scop);

// Sets the double `nm_points` to the number of points in a set.
nt_code *nt_code_count(nt_job *job, isl_set *points);
