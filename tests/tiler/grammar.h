// Random text from a grammar. The top of patterns.grammar describes the notation.
#pragma once

#include "tiler/job.h"

// Expands the rule `start` of the grammar in this file. The text depends on the seed alone.
const char *grammar_expand(nt_job *job, const char *path, const char *start, uint64_t seed);
