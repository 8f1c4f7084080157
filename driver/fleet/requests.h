// The jobs that nestmark-screen submitted. The records alone cannot show a node that was down during its retest.
#pragma once

#include "driver/fleet/fleet.h"

// Adds a line of requests.txt: the time, the host, and the job unless Slurm refused it. The pool owns the request.
int nm_request_add(nm_pool *pool, const char *line, nm_groups *requests, nm_error *error);

// Makes a node MISSING if its latest attempt is older than its latest request.
void nm_judge_requests(nm_fleet *fleet);
