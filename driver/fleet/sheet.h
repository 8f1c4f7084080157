// The rows of a CSV file as spreadsheets save it: RFC 4180, with any separator and any line ending.
#pragma once

#include "backends/error.h"
#include "driver/support/pool.h"
#include "driver/support/sha256.h"

enum { NM_MOST_CELLS = 256 };

// A place in the text; copy it to read the same row again.
typedef struct nm_sheet {
  const char *next;
  int line;
} nm_sheet;

typedef struct nm_sheet_row {
  int line, count;                 // the count stops at the last cell that is not empty
  const char *cell[NM_MOST_CELLS]; // without quotes and surrounding spaces
} nm_sheet_row;

// The pool owns the text. Fails for a file that is too large, or is not text of single bytes.
int nm_sheet_open(nm_pool *pool, const char *path, nm_sheet *sheet, nm_checksum *sha256, nm_error *error);

// Reads a row and steps over it. The pool owns its cells.
int nm_sheet_read(nm_pool *pool, nm_sheet *sheet, char separator, nm_sheet_row *row, nm_error *error);

// How many bytes at the start of the text are one space, no-break spaces included.
int nm_space_length(const char *text);
