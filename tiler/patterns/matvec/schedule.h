// Loops that sum along the rows and columns of matrices: docs/tuned-matvec.md.
#pragma once

#include "tiler/schedule/schedules.h"

extern const nt_tuned_schedule nt_matvec_schedule;
