// The text of a stencil that both targets write.
#pragma once

#include "tiler/patterns/stencil/stencil.h"

// An nm_region, from the bounds of each dimension. It is empty unless `exists`, which may be NULL, holds.
const char *nt_stencil_text_of_region(const nt_stencil *stencil, const char *exists, nt_texts begins, nt_texts ends);

// An nm_region around two others; `so_far` may be NULL.
const char *nt_text_of_union(nt_job *job, const char *so_far, const char *region);

// An nm_region around those of all the sweeps.
const char *nt_stencil_text_of_swept(const nt_stencil *stencil);

// An nm_region: the sweep's, without its margins.
const char *nt_sweep_text_of_interior(const nt_stencil *stencil, const nt_sweep *sweep);

// i - 1
const char *nt_text_moved(nt_job *job, const char *name, int offset);

// {z, y, x}
const char *nt_text_of_triple(nt_job *job, const int numbers[NT_AXES]);

// The element of a field's array, or of a copy of that with this name, at a point that is given for each axis.
const char *nt_field_text_of_element(const nt_stencil *stencil, const nt_field *field, const char *array,
                                     const char *const point[NT_AXES]);

// A pointer to the element at point 0.
const char *nt_field_text_of_start(const nt_stencil *stencil, const nt_field *field, const char *array);

// The elements from one point to the next along an axis.
const char *nt_field_text_of_pitch(const nt_stencil *stencil, const nt_field *field, nt_grid_axis axis);

// An nm_region of all its points.
const char *nt_field_text_of_whole(const nt_stencil *stencil, const nt_field *field);

// Writes a sweep's value. `tap` gives the text of what reads memory, and edges see the flag `nm_interior`.
typedef struct nt_sweep_writer {
  const nt_program *program;
  const nt_stencil *stencil;
  const nt_sweep *sweep;
  const char *(*tap)(const struct nt_sweep_writer *writer, const nt_tap *tap);
} nt_sweep_writer;

// Declares the sweep's names in `code`.
const char *nt_stencil_text_of_value(const nt_sweep_writer *writer, nt_code *code);

const char *nt_text_of_table(const nt_program *program, const nt_tap *tap);

// The type, the first value and the combination of the parts of a sweep's total.
const char *nt_sweep_part_type(const nt_sweep *sweep);
const char *nt_sweep_text_of_identity(nt_job *job, const nt_sweep *sweep);
const char *nt_sweep_text_of_combined(nt_job *job, const nt_sweep *sweep, const char *part, const char *other);

// For runtime/nestmark/cuda/operators.cuh.
const char *nt_sweep_text_of_operator(nt_job *job, const nt_sweep *sweep);

// One step's scalar statements. They find each total in `totals`, at its number.
nt_code *nt_stencil_scalar_code(const nt_program *program, const nt_stencil *stencil, nt_texts totals);
