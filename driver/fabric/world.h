// All that is done through MPI: the ranks' agreements, and the transport of host memory.
#pragma once

#include "driver/fabric/procedure.h"

// `has_threads`: other threads will run, though none that calls MPI. Some libraries are slower then.
void nm_world_start(bool has_threads, int *rank, int *ranks, char *library, size_t library_bytes);
void nm_world_end(void);

// Gives the team its barrier, maximum, gather and swap.
void nm_world_equip(nm_team *team);

// Greets a few ranks all over the launch, and counts those that greet back within the time. Ranks with the same `host`
// do not count, unless that is 0.
void nm_world_call_roll(uint64_t host, double seconds, int *asked, int *answered);

// It lacks a device and buffers.
nm_transport nm_world_transport(void);
