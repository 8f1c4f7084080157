// Loops that sweep over matrices and sum along their rows and columns: docs/tuned-sweeps.md.
#pragma once

#include "tiler/schedule/schedules.h"

extern const nt_tuned_schedule nt_sweeps_schedule;
