// Runs several steps of a stencil in each pass over memory.
#pragma once

#include "tiler/schedule/schedules.h"

extern const nt_tuned_schedule nt_stencil_schedule;
