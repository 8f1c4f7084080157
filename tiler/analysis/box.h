// Boxes: sets in which each dimension runs through an interval of its own, whatever the values of the others.
#pragma once

#include "tiler/job.h"

// The integers from `first` to `last`. All three are functions of the sizes, defined where there are any.
typedef struct nt_interval {
  isl_pw_aff *first, *last, *count;
} nt_interval;

// The least interval that holds one dimension of a set.
nt_interval nt_interval_of(nt_job *job, isl_set *set, int dimension);

nt_interval nt_interval_from(nt_job *job, isl_pw_aff *first, isl_pw_aff *count);

// The first integer after it.
isl_pw_aff *nt_interval_end(nt_job *job, nt_interval interval);

// Whether they are the same at all sizes at which both are defined.
bool nt_intervals_agree(nt_job *job, nt_interval a, nt_interval b);

// The points of a set whose value in one dimension is within the interval.
__isl_give isl_set *nt_clip(__isl_take isl_set *set, int dimension, nt_interval interval);

// Whether the set is a box at all sizes; it may be empty at any. In either case `sides` receives each dimension's
// interval.
bool nt_fills_box(nt_job *job, isl_set *set, nt_interval *sides);

// The sizes at which the set has a point.
isl_set *nt_sizes_with_points(nt_job *job, isl_set *set);

// A function of the sizes, as a function on a set's space.
__isl_give isl_pw_aff *nt_on_space_of(isl_set *set, isl_pw_aff *value);

// The same value, defined for all sizes. Where it had none, any will do.
isl_pw_aff *nt_made_total(nt_job *job, __isl_take isl_pw_aff *value);
