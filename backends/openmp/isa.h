// Sources under suite/ are compiled once per instruction set (cmake/InstructionSets.cmake); one copy is chosen at run
// time.
#pragma once

#include "backends/error.h"

#include <nestmark/portable.h>

#if defined(__x86_64__)
#define NM_EACH_ISA(X) X(generic) X(avx2) X(avx512)
#else
#define NM_EACH_ISA(X) X(generic)
#endif

// This copy's name for an external symbol.
#define NM_ISA_NAME(name) NM_JOIN(name, NM_ISA)

extern const char *const nm_isa_names[];

// How many of the instruction sets, in the order of NM_EACH_ISA, this CPU runs.
int nm_isa_supported(void);

// The index of the widest one, or of the one that the variable NESTMARK_ISA names; -1 if that cannot run here.
int nm_isa_choose(nm_error *error);
