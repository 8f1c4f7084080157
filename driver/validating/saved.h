// Keeps the reference results and error bounds of loop nests in a folder, for `nestmark run --references`.
#pragma once

#include "driver/validating/workload.h"

// For a workload that has its inputs. Reads its results if this very program has saved them whole, and sets
// `was_saved`. Otherwise it runs the reference, and saves results that are fit to judge by. Failing to save is only
// reported.
int nm_workload_recall(nm_workload *workload, const char *folder, nm_error *error);
