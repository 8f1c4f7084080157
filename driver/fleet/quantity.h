// Numbers and units as people type them into a spreadsheet.
#pragma once

#include "backends/error.h"
#include "driver/records/record.h"

// A positive number, with a decimal point or comma, and perhaps groups of three digits. "2,900" is ambiguous and fails;
// so does "2.900", unless the point is known to be decimal.
int nm_number_parse(const char *text, bool point_is_decimal, double *number, nm_error *error);

// The kind of a unit such as "TB/s", and what turns a figure in it into one in the records' unit of that kind.
int nm_unit_parse(const char *text, nm_unit *kind, double *factor, nm_error *error);

// ns, us, µs, ms or s: the factor gives microseconds.
int nm_time_unit_parse(const char *text, double *factor, nm_error *error);

// "512G", "1.5 TB" or "768GiB". As memory is sold, all are powers of 1024.
int nm_memory_size_parse(const char *what, const char *text, double *bytes, nm_error *error);
