// Temporaries that need no memory in a plan for the CPU.
#pragma once

#include "tiler/schedule/plan.h"

// Sets the `locals` of the plan's loops.
void nt_plan_find_locals(nt_level top, nt_plan *plan);
