// What a GPU could do on paper, from the clocks, units and links that its record states.
#pragma once

#include "driver/records/record.h"

typedef struct nm_peak {
  double rate;        // in the row's unit; NaN where it is unknown, or the row is too short to come near it
  double least_share; // of it that a sound GPU reaches
} nm_peak;

// For a row of a ceiling. `path` is where the facts of its device are.
nm_peak nm_row_peak(const nm_record *record, const char *path, const nm_record_row *row);
