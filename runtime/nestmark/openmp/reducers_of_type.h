// Part of reducers.h: the four reducers of NM_TYPE. It is included once for each type.
#define NM_CALL(macro, ...) macro(__VA_ARGS__)
#define NM_REDUCER NM_JOIN(nm_openmp, NM_JOIN(NM_OPERATOR, NM_TYPE))
#define NM_ELEMENT NM_CALL(NM_JOIN(NM_TYPE_OF, NM_OPERATOR), NM_TYPE)
#define NM_IDENTITY NM_CALL(NM_JOIN(NM_IDENTITY_OF, NM_OPERATOR), NM_TYPE)
#define NM_COMBINE(a, b) NM_JOIN(NM_APPLY, NM_OPERATOR)(a, b)
// Only 64-bit integers lack a fast vector multiply.
#define NM_COST (NM_IDENTITY == 1 && sizeof(NM_ELEMENT) == 8 && !NM_TYPE_IS_REAL ? 4 : 1)

#define NM_OPERATOR sum
#define NM_CLAUSE + // NOLINT(bugprone-macro-parentheses): a token of the pragma
#define NM_IS_REAL_SUM NM_TYPE_IS_REAL
#include "reduce.h"
#undef NM_IS_REAL_SUM
#undef NM_CLAUSE
#undef NM_OPERATOR

#define NM_OPERATOR product
#define NM_CLAUSE *
#define NM_IS_REAL_SUM 0
#include "reduce.h"
#undef NM_CLAUSE
#undef NM_OPERATOR

#define NM_OPERATOR min
#define NM_CLAUSE NM_OPERATOR
#include "reduce.h"
#undef NM_OPERATOR

#define NM_OPERATOR max
#include "reduce.h"
#undef NM_IS_REAL_SUM
#undef NM_CLAUSE
#undef NM_OPERATOR
#undef NM_TYPE
#undef NM_TYPE_IS_REAL
#undef NM_COST
#undef NM_COMBINE
#undef NM_IDENTITY
#undef NM_ELEMENT
#undef NM_REDUCER
#undef NM_CALL
