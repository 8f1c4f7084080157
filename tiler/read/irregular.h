// An irregular statement has a subscript or a loop bound that is not affine, as x[column[k]] or k < start[i + 1].
//
// Only the classic schedules may take it: its accesses' relations hold every element that they may touch, but their
// `index` tells nothing. It may have several writes, of which `write` is the last.
//
// A loop on data is one statement with all that it holds. Its value is then the code itself, in NT_NESTED expressions:
//
//   text     operands
//   {        statements
//   local    none: it declares `variable`
//   =        target, value
//   if       condition, one or two arms
//   for      counter, start, condition, next value, body
#pragma once

#include "tiler/read/scop.h"

bool nt_is_irregular(const nt_statement *statement);
bool nt_any_irregular(nt_statements statements);
