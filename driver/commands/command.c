#include "driver/commands/command.h"

#include "driver/support/memory.h"
#include "driver/support/names.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// getopt_long returns FIRST_OPTION plus an option's place in the table.
enum { OPERAND = 1, HELP = 'h', FIRST_OPTION = 256 };

const char *nm_argument(const nm_arguments *arguments, int option, const char *otherwise) {
  const nm_strings *values = &arguments->option[option];
  return values->count ? values->item[values->count - 1] : otherwise;
}

void nm_strings_add(nm_strings *strings, const char *text) {
  strings->item = nm_grow(strings->item, strings->count, sizeof *strings->item);
  strings->item[strings->count++] = text;
}

static void print_help(const nm_command *command) {
  printf("Usage: nestmark %s%s%s%s\n\n%s\n\n", command->name, command->operands ? " " : "",
         command->operands ? command->operands : "", command->options[0].name ? " [OPTION...]" : "", command->summary);
  for (const nm_option *option = command->options; option->name; option++) {
    char *usage = nm_format("--%s %s", option->name, option->value ? option->value : "");
    printf("  %-31s  %s\n", usage, option->help);
    free(usage);
  }
}

static int fail_option(const nm_command *command, const char *typed, nm_error *error) {
  if (optopt >= FIRST_OPTION) {
    const nm_option *option = &command->options[optopt - FIRST_OPTION];
    return option->value ? nm_fail(error, "--%s needs a value: %s", option->name, option->value)
                         : nm_fail(error, "--%s takes no value", option->name);
  }
  char *flag = nm_format("%.*s", (int)strcspn(typed, "="), typed);
  nm_guess guess = {.typed = flag};
  for (const nm_option *option = command->options; option->name; option++) {
    char *name = nm_format("--%s", option->name);
    nm_guess_consider(&guess, name);
    free(name);
  }
  nm_guess_fail(&guess, "unknown option", error);
  free(flag);
  return -1;
}

static int parse(const nm_command *command, int argc, char **argv, nm_arguments *arguments, bool *wants_help,
                 nm_error *error) {
  struct option table[NM_MAX_OPTIONS + 2] = {{"help", no_argument, NULL, HELP}};
  for (int i = 0; command->options[i].name; i++)
    table[i + 1] = (struct option){command->options[i].name, command->options[i].value != NULL, NULL, FIRST_OPTION + i};
  opterr = 0;
  optind = 2;
  // The leading '-' keeps the arguments in order, so that argv[current] is the one being read.
  for (int current = optind, found; (found = getopt_long(argc, argv, "-h", table, NULL)) != -1; current = optind) {
    if (found == OPERAND)
      nm_strings_add(&arguments->operands, optarg);
    else if (found == HELP)
      *wants_help = true;
    else if (found >= FIRST_OPTION)
      nm_strings_add(&arguments->option[found - FIRST_OPTION], optarg ? optarg : "");
    else
      return fail_option(command, argv[current], error);
  }
  while (optind < argc)
    nm_strings_add(&arguments->operands, argv[optind++]);
  if (!command->operands && arguments->operands.count)
    return nm_fail(error, "%s takes no argument, but was given '%s'", command->name, arguments->operands.item[0]);
  return 0;
}

nm_exit_code nm_command_run(const nm_command *command, int argc, char **argv, nm_error *error) {
  nm_arguments arguments = {.all = {(const char **)argv, argc}};
  bool wants_help = false;
  nm_exit_code code = NM_EXIT_PASSED;
  if (parse(command, argc, argv, &arguments, &wants_help, error) != 0)
    code = NM_EXIT_USAGE;
  else if (wants_help)
    print_help(command);
  else
    code = command->run(&arguments, error);
  free(arguments.operands.item);
  for (int i = 0; i < NM_MAX_OPTIONS; i++)
    free(arguments.option[i].item);
  return code;
}

nm_exit_code nm_finish_output(nm_exit_code code, nm_error *error) {
  if (fflush(stdout) == 0 && !ferror(stdout))
    return code;
  nm_fail(error, "cannot write to standard output: %s%s%s", strerror(errno), *error->text ? "; " : "", error->text);
  clearerr(stdout);
  return code == NM_EXIT_PASSED ? NM_EXIT_INCOMPLETE : code;
}
