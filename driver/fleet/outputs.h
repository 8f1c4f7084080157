// What is written about a judged fleet.
#pragma once

#include "driver/fleet/fleet.h"

// Text for a terminal, or HTML for signing. The text of a single node has its figures and telemetry.
void nm_write_sign_off(const nm_document *document, const nm_fleet *fleet);

// Parts of it: the checksums, soak and waivers behind the verdict; and a table of each record's checksum.
void nm_write_terms(const nm_document *document, const nm_fleet *fleet);
void nm_write_checksums(const nm_document *document, const nm_fleet *fleet);

// A line, or a test case, for each node; and one for the fleet if anything was found that belongs to no node.
void nm_write_fleet_csv(FILE *out, const nm_fleet *fleet);
void nm_write_junit(FILE *out, const nm_fleet *fleet);

// A limits file with a floor `margin` below each median. Writes nothing, and fails, if there is no figure for one.
int nm_draft_limits(FILE *out, const nm_fleet *pilot, double margin, nm_error *error);
