// The effective grid. Tiles wrap over the requested grid, tile t going to block t mod request, and a launch is the
// smallest box from the origin that holds every block with work.
#pragma once

#include "tiler/targets/cuda/kernel.h"

// The blocks to launch along one dimension, from the set of its tiles that have work. It is defined where there are
// any.
isl_pw_aff *nt_effective_grid(nt_job *job, isl_set *tiles, int request);

// Launches the kernel `name` if it has work. `rest` is its block and its arguments.
nt_code *nt_map_launch(nt_site site, const nt_kernel *kernel, const char *name, const char *rest);
