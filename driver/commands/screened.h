// What nestmark-screen leaves beside the records, so that `check` on its folder comes to the same verdict.
#pragma once

#include "driver/commands/command.h"
#include "driver/fleet/fleet.h"

// Reads it from every such folder under the operands. The criteria get the requests, and `arguments` gets the stored
// options that it lacks, unless there are several folders. The pool owns what both then point at.
int nm_read_screened(nm_pool *pool, const nm_command *command, nm_arguments *arguments, nm_criteria *criteria,
                     nm_error *error);
