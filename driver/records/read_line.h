// Turns the parsed lines of a record into its model. For read.c.
#pragma once

#include "backends/error.h"
#include "driver/records/record.h"

#include <jansson.h>

// Fails for anything but a run line in a format that this version knows.
int nm_read_run_line(nm_record *record, json_t *line, nm_error *error);

// Appends the row, unless it breaks the format.
int nm_read_row_line(nm_record *record, json_t *line, nm_error *error);

// Fails if the record does not hold all the rows that it should.
int nm_read_launch_line(nm_record *record, json_t *line, nm_error *error);
int nm_read_end_line(nm_record *record, json_t *line, nm_error *error);
