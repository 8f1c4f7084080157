// Matrix products and their kin: docs/patterns.md.
#pragma once

#include "tiler/patterns/pattern.h"

extern const nt_pattern nt_contraction_pattern;

// How many products of two matrices a statement adds to its result, even where its dependences bar this schedule.
int nt_count_matrix_products(const nt_scop *scop, nt_statement *statement);
