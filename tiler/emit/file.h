// Whole output files.
#pragma once

#include "tiler/emit/checks.h"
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
void nt_emit_reference(FILE *out, const nt_scop *scop, const nt_hints *hints, const char *prefix, const char *path,
                       bool is_variant);

// What these share.

void nt_emit_heading(FILE *out, const nt_scop *scop, const char *what);

void nt_emit_runtime_header(FILE *out, nt_target target);

// Those that a caller of the entry points needs.
void nt_emit_call_headers(FILE *out, nt_target target);

// A #define for each -D among the preprocessor's flags, unless the compiler has it too.
void nt_emit_definitions(FILE *out, const char *const *flags);

void nt_emit_entry_points(FILE *out, const nt_program *program, const char *linkage);

// PREFIX_inspect, unless there are no arrays.
void nt_emit_inspector(FILE *out, const nt_program *program, nt_variables arrays, nt_inspection how);

typedef enum { NT_ONLY_SIZES, NT_FLAT_ARRAYS, NT_UNTYPED_ARRAYS } nt_unpacking;

// The function's arguments, from `nm_sizes`, `nm_arrays` and the scalars' values.
const char *nt_unpacked_arguments(const nt_scop *scop, const nt_hints *hints, nt_unpacking how);

// What follows the environment in an entry point's parameters, or in a call of it.
const char *nt_after_env(const nt_program *program, bool sizes_only, bool declared);

// Sets the double `nm_points` to the number of points in a set.
nt_code *nt_code_count(nt_job *job, isl_set *points);
