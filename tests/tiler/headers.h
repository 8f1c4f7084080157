// The system's headers that generated code may see, whose macros no variable may be named after.
#include <nestmark/contraction/openmp.h>
#include <nestmark/descriptor.h>
#include <nestmark/drop_in.h>
#include <nestmark/matvec/openmp.h>
#include <nestmark/openmp.h>
#include <nestmark/recurrence/lu_openmp.h>

#include <complex.h>
#include <errno.h>
