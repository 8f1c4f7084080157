// Places every __syncthreads of a kernel, after Triton's barrier pass.
#pragma once

#include "tiler/emit/code.h"

// Puts a barrier on every path between two effects of which one writes bytes that the other touches, or of which the
// later follows the earlier. Barriers that are there already count. With `after_every_access`, one also follows each
// effect that touches shared memory. `body` is a block.
void nt_place_barriers(nt_job *job, nt_code *body, bool after_every_access);
