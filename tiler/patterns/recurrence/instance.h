// Hands a runtime's blocked algorithm the source's own statements, as small functions with the variables that they use.
// On the GPU they are the methods of a struct, for a template. On the CPU they are NAME_function(const NAME *, ...),
// and a header that calls them is included after them.
#pragma once

#include "tiler/emit/program.h"

typedef struct nt_method {
  const char *result, *name;
  const char *parameters; // separated by ", "
  nt_code *body;
} nt_method;

typedef struct nt_instance {
  const char *stem;
  const nt_type *element;
  nt_statements statements;
  NT_LIST(const nt_variable *) buffers; // in scratch memory, besides the function's own variables
  nt_texts members;                     // on the GPU: further declarations
  NT_LIST(nt_method) methods;
  const char *header; // on the CPU
} nt_instance;

// Returns the struct's name. `value` receives an expression of that type.
const char *nt_define_instance(nt_program *program, const nt_instance *instance, const char **value);

// A view of an array through subscripts in up to three coordinates, as an nm_view. `axes` gives the coordinate of each
// of the view's strides, or -1.
const char *nt_text_of_view(nt_job *job, const nt_variable *array, isl_multi_aff *subscripts, const int axes[3]);
