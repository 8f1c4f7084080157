// A table on the CPU: what table_instance.h needs for any statements.
#pragma once

#include "lines_openmp.h"
#include "table.h"

enum {
  NM_TABLE_PATCH = 8,   // a tile's patches take as products what has been finished within the tile
  NM_TABLE_DEPTH = 128, // splits whose right operands are packed at once
  NM_TABLE_ROWS = NM_VECTOR_BYTES == 64 ? 4 : 2, // whose totals stay in registers meanwhile
};
