// Products on the CPU: nm_multiply_f64, nm_multiply_f32 and nm_multiply_u32.
#pragma once

#include "blocking.h"

#include "chunks.h"

#include <string.h>

#define NM_ELEMENT double
#define NM_TYPED(name) name##_f64
#include "typed.h"

#define NM_ELEMENT float
#define NM_TYPED(name) name##_f32
#include "typed.h" // NOLINT(readability-duplicate-include)

// Also for int: in another order a partial sum may overflow, and only an unsigned one may wrap.
#define NM_ELEMENT unsigned
#define NM_TYPED(name) name##_u32
#include "typed.h" // NOLINT(readability-duplicate-include)
