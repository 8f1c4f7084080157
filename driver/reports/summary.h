// What `nestmark run` ends with.
#pragma once

#include "backends/error.h"

#include <stdio.h>

// Prints the record's answers, as many of its tables as fit a screen or two, and its verdict to `out`, writes its page
// and plots into the folder that has the record's name without ".jsonl", and prints the paths. It fails only if the
// record cannot be read or a file cannot be written: without a working gnuplot it says how to plot later.
int nm_summarise_run(const char *record_path, FILE *out, nm_error *error);
