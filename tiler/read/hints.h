// The optional comment that makes a loop nest a better benchmark:
//
//   // nestmark: standard n=1000,tsteps=20; A dominant; x -1..1; alpha 0.5
#pragma once

#include "tiler/read/syntax.h"

enum { NT_PROFILE_COUNT = 4 };

typedef struct nt_input {
  double low, high; // a scalar has the value `low`
  bool dominant;
  bool has_range;                   // the comment gives it
  const char *low_text, *high_text; // and it depends on the sizes: as C
  const char *length;               // of a pointer, as C in the sizes; or NULL
} nt_input;

typedef struct nt_hints {
  const char *summary;                 // the file's first line, if that is a comment
  const char *sizes[NT_PROFILE_COUNT]; // quick, standard, full, gpu; or NULL
  nt_input *inputs;                    // by parameter number, with defaults
} nt_hints;

// Call it once the scop has shown which parameters are sizes.
nt_hints nt_read_hints(nt_job *job, nt_tokens comments, const nt_function *function);

// The NAME of `nestmark: function NAME`, with its place; or NULL.
const char *nt_hinted_function(nt_job *job, nt_tokens comments, nt_position *position);
