// nestmark does not link MPI, so that it starts without one. A second program, beside it, does the work.
#include "driver/fabric/options.h"
#include "driver/support/pool.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static nm_exit_code hand_over(const nm_arguments *arguments, const char *program, nm_error *error) {
  if (access(program, F_OK) != 0) {
    nm_fail(error,
            "this build has no network test, as it found no MPI. Load the site's MPI (`module load openmpi` or "
            "`mpich`), or install libopenmpi-dev or openmpi-devel, and run `make` again: it adds %s",
            program);
    return NM_EXIT_INCOMPLETE;
  }
  if (arguments->option[NM_FABRIC_DRY_RUN].count) {
    fputs("The options are good; nothing was run.\n", stderr);
    return NM_EXIT_PASSED;
  }
  execv(program, (char *const *)arguments->all.item);
  nm_fail(error, "cannot start %s: %s", program, strerror(errno));
  return NM_EXIT_INCOMPLETE;
}

static nm_exit_code run(const nm_arguments *arguments, nm_error *error) {
  nm_fabric_request request;
  if (nm_fabric_parse(arguments, &request, error) != 0)
    return NM_EXIT_USAGE;
  nm_pool pool = {0};
  char *own = nm_pool_keep(&pool, realpath("/proc/self/exe", NULL));
  const nm_exit_code code =
      hand_over(arguments, nm_pool_format(&pool, "%s/nestmark-fabric", own ? dirname(own) : "."), error);
  nm_pool_free(&pool);
  return code;
}

const nm_command nm_fabric_command = NM_FABRIC_COMMAND(run);
