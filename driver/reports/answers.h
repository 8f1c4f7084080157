// The questions that the suite exists to answer, a sentence each, from the selected results of one device.
#pragma once

#include "driver/reports/results.h"

enum { NM_MOST_ANSWERS = 8 };

typedef struct nm_answers {
  const char *sentence[NM_MOST_ANSWERS];
  int count;
} nm_answers;

// A question that the results say nothing of is left out.
nm_answers nm_find_answers(nm_pool *pool, const nm_machine *machine, const nm_platform *platform);
