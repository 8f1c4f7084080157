// A table of plain text. Each format escapes it in its own way.
#pragma once

#include "driver/support/pool.h"

// An annex, such as an interval or a unit, follows its number closely and has no title.
typedef enum { NM_COLUMN_WORDS, NM_COLUMN_NUMBER, NM_COLUMN_ANNEX } nm_column_kind;

typedef struct nm_column {
  const char *title;
  nm_column_kind kind;
} nm_column;

typedef enum { NM_ROW_PLAIN, NM_ROW_BEST, NM_ROW_FAILED } nm_row_style;

typedef struct nm_table_row {
  const char *section; // a line across the table above the row, or NULL
  const char **cell;   // each "" at first
  const char *remark;  // a line below it, or NULL
  nm_row_style style;
} nm_table_row;

typedef struct nm_table {
  const char *caption;
  const char *note;  // below the table, or NULL
  const char *label; // words from which a table that stands in another document gets its name there
  nm_column *columns;
  nm_table_row *rows;
  int column_count, row_count;
  nm_pool pool; // for its text
} nm_table;

void nm_table_add_column(nm_table *table, const char *title, nm_column_kind kind);
void nm_table_add_columns(nm_table *table, const nm_column *columns, int count);

// After all columns. The row is valid until the next one is added.
nm_table_row *nm_table_add_row(nm_table *table);

void nm_table_drop_empty_columns(nm_table *table);
void nm_table_free(nm_table *table);
