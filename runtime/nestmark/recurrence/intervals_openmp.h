// Dynamic programming over intervals on the CPU: what intervals_instance.h needs for any statements.
#pragma once

#include "../openmp.h"
#include "../openmp/vector.h"
#include "intervals.h"

enum {
  NM_INTERVAL_DEPTH = 128, // far splits whose right operands are packed at once
  NM_INTERVAL_ROWS = 4,    // whose totals stay in registers meanwhile
};
