// The one definition of each operator and type, for both backends.
#pragma once

#include <math.h>
#include <stdint.h>

#define NM_APPLY_sum(a, b) ((a) + (b))
#define NM_APPLY_product(a, b) ((a) * (b))
#define NM_APPLY_min(a, b) ((a) < (b) ? (a) : (b))
#define NM_APPLY_max(a, b) ((a) > (b) ? (a) : (b))

// ±FLT_MAX would not do: the minimum of {infinity} is infinity.
#define NM_IDENTITY_OF_sum(type) 0
#define NM_IDENTITY_OF_product(type) 1
#define NM_IDENTITY_OF_min(type) NM_HIGHEST_##type
#define NM_IDENTITY_OF_max(type) NM_LOWEST_##type

// Integers are added and multiplied unsigned, where wrapping round is defined; the bits are the same.
#define NM_TYPE_OF_sum(type) nm_wrapping_##type
#define NM_TYPE_OF_product(type) nm_wrapping_##type
#define NM_TYPE_OF_min(type) nm_ordered_##type
#define NM_TYPE_OF_max(type) nm_ordered_##type

typedef float nm_wrapping_f32, nm_ordered_f32;
typedef double nm_wrapping_f64, nm_ordered_f64;
typedef uint32_t nm_wrapping_i32;
typedef uint64_t nm_wrapping_i64;
typedef int32_t nm_ordered_i32;
typedef int64_t nm_ordered_i64;

#define NM_HIGHEST_f32 INFINITY
#define NM_HIGHEST_f64 INFINITY
#define NM_HIGHEST_i32 INT32_MAX
#define NM_HIGHEST_i64 INT64_MAX
#define NM_LOWEST_f32 (-INFINITY)
#define NM_LOWEST_f64 (-INFINITY)
#define NM_LOWEST_i32 INT32_MIN
#define NM_LOWEST_i64 INT64_MIN

// X(operator, OPERATOR, type, TYPE) for each of the sixteen.
#define NM_EACH_TYPE(X, op, OP) X(op, OP, f32, F32) X(op, OP, f64, F64) X(op, OP, i32, I32) X(op, OP, i64, I64)
#define NM_EACH_REDUCTION(X)                                                                                           \
  NM_EACH_TYPE(X, sum, SUM) NM_EACH_TYPE(X, product, PRODUCT) NM_EACH_TYPE(X, min, MIN) NM_EACH_TYPE(X, max, MAX)
