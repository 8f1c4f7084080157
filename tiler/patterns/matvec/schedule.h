// Loops that sum along the rows and columns of matrices: docs/patterns.md.
#pragma once

#include "tiler/patterns/pattern.h"

extern const nt_pattern nt_matvec_pattern;
