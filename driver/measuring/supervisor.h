// Sees a plan through: starts workers, records what they send, and records what became of them when they fail.
#pragma once

#include "driver/records/writer.h"
#include "driver/support/exit_codes.h"
#include "driver/support/signals.h"

// Writes every planned row and the end line, and gives the run's verdict. It fails only if the record cannot be
// written. SIGINT, SIGTERM and SIGHUP end the run early, with the remaining rows marked as unreached and a note in
// `error`.
int nm_supervise(const nm_plan *plan, nm_writer *writer, nm_exit_code *verdict, nm_error *error);
