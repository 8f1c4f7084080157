#pragma once

#include "suite/families.h"
#include "suite/parallel_for/bodies.h"
#include "suite/parallel_for/variants.h"

#include <nestmark/openmp/parallel_for.h>

// X(body) for each benchmark: suite/parallel_for/BODY.c defines NM_ISA_NAME(nm_for_BODY).
#define NM_EACH_FOR(X) X(triad) X(compute) X(irregular) X(details) X(chain)

#define NM_DECLARE_FOR(body) extern const nm_benchmark NM_ISA_NAME(nm_for_##body);
NM_EACH_FOR(NM_DECLARE_FOR)
