// Runs another program, without showing its output.
#pragma once

#include "backends/error.h"

#include <sys/types.h>

// Start with the first four members.
typedef struct nm_process {
  const char *const *words;       // the program, which is looked for on the PATH, and its arguments; NULL ends them
  const char *const *environment; // NULL: this program's
  int input;                      // a descriptor; 0: it gets none
  double timeout;                 // seconds of waiting, after which it is killed; 0: none
  pid_t id;
  int messages;
  int status;          // as waitpid gives it
  char last_line[512]; // that was not blank, of all that it printed
} nm_process;

int nm_process_start(nm_process *process, nm_error *error);

// For one that has started. A signal that this program catches meanwhile asks it to end.
void nm_process_wait(nm_process *process);
