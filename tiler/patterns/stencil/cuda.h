// The parts of a stencil's code for the GPU.
#pragma once

#include "tiler/patterns/stencil/pipeline.h"
#include "tiler/patterns/stencil/text.h"

typedef struct nt_tile_writer {
  nt_program *program;
  const nt_stencil *stencil;
  nt_tile_shape shape;
  const char *tile;     // its type
  const char *partials; // scratch memory for each warp's part of each total
} nt_tile_writer;

// Whether it is the first of its array's fields that are copied.
bool nt_field_needs_copy(const nt_tile_writer *w, int field);

// Just past the last element that the source touches, in the array or in a copy of it with this name.
const char *nt_text_of_end(const nt_tile_writer *w, const nt_variable *array, const char *name);

// The name of an array's copy.
const char *nt_text_of_copy(const nt_tile_writer *w, const nt_variable *array);

// Defines the kernel of a pass, and returns the statement that launches it.
const char *nt_stencil_define_pass(const nt_tile_writer *w);
