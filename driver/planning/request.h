// What a run was asked to do.
#pragma once

#include "driver/planning/launcher.h"
#include "driver/planning/sizes.h"

typedef enum { NM_QUICK, NM_STANDARD, NM_FULL, NM_PROFILE_COUNT } nm_profile;
typedef enum { NM_FAULT_SKIP, NM_FAULT_LAST, NM_FAULT_SWAP, NM_FAULT_NAN, NM_NO_FAULT } nm_fault;

extern const char *const nm_profile_names[NM_PROFILE_COUNT];
extern const char *const nm_fault_names[NM_NO_FAULT];

enum { NM_ALL_DEVICES = -1, NM_OWN_DEVICES = -2, NM_MAX_THREADS = 4096, NM_MAX_SIZES = 256 };

typedef struct nm_request {
  const char *const *patterns; // none: everything
  int pattern_count;
  const nm_size *sizes; // none: the profile's
  int size_count;
  bool backends[NM_BACKEND_COUNT]; // the reference always runs
  bool insists_on_gpu;             // its absence is an error, not a note
  int device;                      // a GPU's index, NM_ALL_DEVICES, or NM_OWN_DEVICES for the task's
  int threads;                     // 0: one per allowed core
  bool is_turn;                    // of `compare --programs`: see driver/measuring/baton.h
  nm_profile profile;
  double budget;  // seconds; 0: none
  double timeout; // seconds that one step of a worker may take
  uint64_t seed;
  const char *references; // a folder for the reference results of loop nests, or NULL
  nm_fault fault;
  nm_task task;
  // For acceptance, which ends with a load of this length, recorded in this many parts. Otherwise 0.
  double load_seconds;
  int windows;
  bool is_quick_check;
} nm_request;
