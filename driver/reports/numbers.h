// Figures as people read them, with no more digits than their interval supports. No figure gives "".
#pragma once

#include "driver/support/pool.h"
#include "driver/support/statistics.h"

// The last digit is the first that the interval leaves in doubt, but there are two to four; two without an interval.
const char *nm_show_number(nm_pool *pool, nm_estimate value, const char *suffix);

// "3.10 µs".
const char *nm_show_time(nm_pool *pool, nm_estimate seconds);

// "97.2%".
const char *nm_show_share(nm_pool *pool, nm_estimate fraction);

// The distance to the interval's farther end, rounded up: "±0.4%". Beyond 50% to each end: "-5/+80%". Empty for an
// exact value or without an interval.
const char *nm_show_interval(nm_pool *pool, nm_estimate value);

// "48 KiB", "1.5 GiB".
const char *nm_show_bytes(nm_pool *pool, double bytes);

// "+5.2%" for a ratio of 1.052.
const char *nm_show_change(nm_pool *pool, double ratio);

// A size without the names of its extents: "2^24" for "n=16777216", "50×8192" for "tsteps=50,n=8192", "512" if all are.
const char *nm_show_bare_size(nm_pool *pool, const char *size);

// With them: "n=2^24".
const char *nm_show_named_size(nm_pool *pool, const char *size);

// With them only if the extents differ, since "50×8192" would pass for the shape of an array.
const char *nm_show_size(nm_pool *pool, const char *size);

// For a sentence, which has no room for the interval: "4.7×", "1.13×", and "1.004×" rather than "1.00×".
const char *nm_show_distinct_ratio(nm_pool *pool, double ratio);

// Four digits or more, without an exponent; "" for NaN.
const char *nm_show_figure(nm_pool *pool, double rate);
