// What --explain tells a person.
#pragma once

#include "tiler/emit/program.h"
#include "tiler/schedule/plan.h"

// The statements, temporaries and dependences.
void nt_explain_scop(FILE *out, const nt_scop *scop);

// Adds the loops of a plan to the program's notes.
void nt_explain_plan(nt_program *program, const nt_plan *plan);

void nt_explain_program(FILE *out, const nt_program *program);

// Points to the statements that take much of the time on one thread.
void nt_warn_of_serial(FILE *out, const nt_program *program);
