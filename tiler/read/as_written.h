// The scop as the C compiler runs it.
#pragma once

#include "tiler/read/scop.h"

// A second scop, from a copy of the first one's function, with its bounds checked. Nothing in it is normalised, and
// whatever touches an array is a statement, even if no result depends on it. It has no dependences.
nt_scop *nt_scop_as_written(const nt_scop *scop);
