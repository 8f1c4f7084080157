// Included by code for --target openmp.
#pragma once

#include "openmp/math.h" // first, since its pragma must hold for all that is inlined

#include "openmp/machine.h"
#include "openmp/team.h"
#include "tile.h"

#include <float.h>
#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" // `omp simd` is a permission, not a demand
#endif
