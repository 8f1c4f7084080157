// Runs several steps of a stencil in each pass over memory.
#pragma once

#include "tiler/patterns/pattern.h"

extern const nt_pattern nt_stencil_pattern;
