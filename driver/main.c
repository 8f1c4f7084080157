#include "backends/backend.h"
#include "driver/commands/command.h"
#include "driver/records/build_info.h"
#include "driver/support/memory.h"
#include "driver/support/names.h"
#include "driver/support/text.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const nm_command *const commands[] = {
    &nm_list_command, &nm_run_command,    &nm_report_command, &nm_plot_command,     &nm_compare_command,
    &nm_topo_command, &nm_accept_command, &nm_fabric_command, &nm_baseline_command, &nm_check_command};

static void print_help(void) {
  puts("Usage: nestmark COMMAND [ARGUMENT...]\n\nTimes and validates loop kernels on CPUs and NVIDIA GPUs.\n");
  for (int i = 0; i < NM_LENGTH(commands); i++)
    printf("  %-9s %s\n", commands[i]->name, commands[i]->summary);
  puts("\n`nestmark COMMAND --help` lists a command's options.\n"
       "Exit codes: 0 all passed, 1 a wrong result, a regression or a failed limit, 2 bad usage or input, 3 "
       "incomplete.");
}

static nm_exit_code dispatch(int argc, char **argv, nm_error *error) {
  if (argc < 2) {
    nm_fail(error, "no command given; `nestmark --help` lists them");
    return NM_EXIT_USAGE;
  }
  if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
    print_help();
    return NM_EXIT_PASSED;
  }
  if (strcmp(argv[1], "--version") == 0) {
    printf("nestmark %s (%s)\n", nm_build.version, nm_build.commit);
    return NM_EXIT_PASSED;
  }
  const char *names[NM_LENGTH(commands)];
  for (int i = 0; i < NM_LENGTH(commands); i++)
    names[i] = commands[i]->name;
  const int found = nm_name_find("command", argv[1], names, NM_LENGTH(commands), error);
  return found < 0 ? NM_EXIT_USAGE : nm_command_run(commands[found], argc, argv, error);
}

// A gnuplot that `make` fetched is in the checkout, or in the installation. Any other comes first.
static void add_fetched_programs_to_path(void) {
  char *program = realpath("/proc/self/exe", NULL);
  const char *path = getenv("PATH");
  if (program && path) {
    const char *folder = dirname(program);
    char *longer =
        nm_format("%s:%s/" NM_BUNDLE_FROM_PROGRAM "/bin:%s/" NM_DEPS_FROM_PROGRAM "/bin", path, folder, folder);
    setenv("PATH", longer, 1);
    free(longer);
  }
  free(program);
}

// A standard stream that was closed would give its number to the record, and then write into it. Writes still fail.
static void occupy_standard_streams(void) {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
    if (fcntl(stream, F_GETFD) < 0)
      open("/dev/null", O_RDONLY);
}

int main(int argc, char **argv) {
  occupy_standard_streams();
  // A closed pipe or a file-size limit is a failed write, reported like any other.
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  add_fetched_programs_to_path();
  // At 0 it makes cuBLASLt do TF32 products without the tensor cores, and a sound GPU would be slow.
  unsetenv("NVIDIA_TF32_OVERRIDE");
  nm_error error = {""};
  const nm_exit_code code = nm_finish_output(dispatch(argc, argv, &error), &error);
  nm_pool pool = {0};
  if (error.text[0])
    fprintf(stderr, "nestmark: %s\n", nm_text_printable(&pool, error.text));
  nm_pool_free(&pool);
  return code;
}
