// The process that the launcher starts for a rank. It calls no MPI, so it can still write the record when its worker
// has died or hangs.
#pragma once

#include "driver/fabric/options.h"

// The exit code covers only what this rank saw: speed is for `check` to judge.
nm_exit_code nm_fabric_supervise(const nm_fabric_request *request, const nm_strings *command, nm_error *error);
