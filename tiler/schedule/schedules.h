// From a scop to the body of a program, in the schedule that --schedule chooses.
#pragma once

#include "tiler/emit/program.h"

// Fills in an empty program as its options ask.
void nt_write_program(nt_program *program);

// Code that runs some whole components in another schedule, and is not explained: for the sizes at which a pattern
// would lose to `plain`.
nt_code *nt_classic_code(nt_program *program, nt_statements statements, nt_schedule_choice schedule);
