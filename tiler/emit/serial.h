// The source's own loops, printed from its syntax. They assume nothing, and so run where the tiled ones cannot.
#pragma once

#include "tiler/emit/text.h"
#include "tiler/options.h"

// A loop with the source's head.
nt_code *nt_code_source_loop(nt_job *job, const nt_syntax *loop, nt_code *body);

nt_code *nt_code_source_assignment(nt_job *job, const nt_syntax *assignment);

// The declaration of a local variable. An array is flat, and comes from `nm_cursor` if `in_scratch`.
nt_code *nt_code_local(nt_job *job, const nt_variable *local, bool in_scratch);

// The function's body, which sees its parameters by name.
nt_code *nt_code_source(const nt_scop *scop, bool in_scratch);

// The scratch memory that this needs for its local arrays.
const char *nt_text_of_source_scratch(const nt_scop *scop);

// Stores in `*result` the value that the source leaves in a counter, if it ever sets that.
nt_code *nt_code_last_value(const nt_scop *scop, const nt_variable *counter, const char *result);

// The constants that are the derived sizes.
nt_code *nt_code_derived_sizes(const nt_scop *scop);

// Parameters that may overlap, as a function declares them and as a call names them. Each has ", " in front.
const char *nt_plain_parameters(const nt_scop *scop, bool declared);

// A function's body, with a cast to void of each parameter that it does not use.
const char *nt_body_text(const nt_scop *scop, nt_code *body);
