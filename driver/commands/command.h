// A sub-command of the nestmark program, and the parsing of its arguments.
#pragma once

#include "backends/error.h"
#include "driver/support/exit_codes.h"

#include <stdbool.h>

enum { NM_MAX_OPTIONS = 24 };

typedef struct nm_option {
  const char *name;  // without the dashes; NULL ends the table
  const char *value; // its placeholder in the help; NULL for a switch
  const char *help;
} nm_option;

typedef struct nm_strings {
  const char **item;
  int count;
} nm_strings;

// Start with {0}, and free `item`. The text is borrowed.
void nm_strings_add(nm_strings *strings, const char *text);

typedef struct nm_arguments {
  nm_strings all; // the whole command line
  nm_strings operands;
  nm_strings option[NM_MAX_OPTIONS]; // every value given, by the option's place in the table; "" for a switch
} nm_arguments;

typedef struct nm_command {
  const char *name;
  const char *operands; // as the help shows them; NULL: it takes none
  const char *summary;
  nm_option options[NM_MAX_OPTIONS];
  // Whatever it leaves in `error` is printed as one line on standard error.
  nm_exit_code (*run)(const nm_arguments *arguments, nm_error *error);
} nm_command;

// The last value given for an option, or `otherwise`.
const char *nm_argument(const nm_arguments *arguments, int option, const char *otherwise);

// Parses argv[2...] and runs the command, or prints its help.
nm_exit_code nm_command_run(const nm_command *command, int argc, char **argv, nm_error *error);

// Flushes standard output. If any of it was lost, says so once, before what `error` holds, and a pass becomes
// incomplete.
nm_exit_code nm_finish_output(nm_exit_code code, nm_error *error);

extern const nm_command nm_list_command, nm_run_command, nm_topo_command;
extern const nm_command nm_report_command, nm_plot_command, nm_compare_command;
extern const nm_command nm_accept_command, nm_fabric_command, nm_baseline_command, nm_check_command;
