// Whether a set of records can be relied on, and if not, why.
#pragma once

#include "driver/records/read.h"
#include "driver/reports/formats/document.h"

// Of every row, whichever a table selects: a pattern must not turn a failure into a pass.
nm_verdict nm_judge_records(nm_pool *pool, const nm_record_set *set);

// "reduce.sum.f32/fold n=4096 on cuda".
const char *nm_row_name(nm_pool *pool, const nm_record_row *row);

// What to install for a peer that was skipped for lack of its library; otherwise NULL. The verdict says it, once.
const char *nm_missing_library(const nm_record_row *row);
