// nestmark-fabric, which `nestmark fabric` becomes. It has that program's arguments.
#include "driver/fabric/supervisor.h"
#include "driver/support/text.h"

#include <stdio.h>

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  nm_fabric_request request;
  if (nm_fabric_parse(arguments, &request, error) != 0)
    return NM_EXIT_USAGE;
  return nm_fabric_supervise(&request, &arguments->all, error);
}

int main(int argc, char **argv) {
  static const nm_command command = NM_FABRIC_COMMAND(run);
  nm_error error = {"this program is part of nestmark: run `nestmark fabric`"};
  nm_exit_code code = NM_EXIT_USAGE;
  if (argc > 1 && nm_text_equal(argv[1], command.name)) {
    *error.text = '\0';
    code = nm_command_run(&command, argc, argv, &error);
  }
  nm_pool pool = {0};
  if (*error.text)
    fprintf(stderr, "nestmark: %s\n", nm_text_printable(&pool, error.text));
  nm_pool_free(&pool);
  return code;
}
