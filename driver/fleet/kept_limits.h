// The limits that an attempt ran under, which its record keeps, so that a later change of the file shows.
#pragma once

#include "driver/fleet/fleet.h"
#include "driver/planning/hardware.h"

// For the run line: the file's name and checksum, and the limits that name this node's hardware. The caller releases
// the value. NULL on failure.
struct json_t *nm_limits_to_keep(const nm_limits *limits, const nm_hardware *hardware, nm_error *error);

// Gives each attempt the limits that it kept, and those that judge it: for the latest the criteria's, for an earlier
// one its own; and whichever there is, if there are not both.
void nm_choose_limits(nm_fleet *fleet);

// After speed has been judged: what has changed, and what passes only by that.
void nm_review_limit_changes(nm_fleet *fleet);
