// What is written about a judged fleet.
#pragma once

#include "driver/fleet/fleet.h"

// Text for a terminal, or HTML for signing. The text of a single node has its figures and telemetry.
void nm_write_sign_off(const nm_document *document, const nm_fleet *fleet);

// Parts of it: the checksums, soak and waivers behind the verdict; and a table of each record's checksum.
void nm_write_terms(const nm_document *document, const nm_fleet *fleet);
void nm_write_checksums(const nm_document *document, const nm_fleet *fleet);

// More of them: the nodes, their GPUs and ports; and the figures of each device, a row each.
void nm_write_inventory(const nm_document *document, const nm_fleet *fleet);
void nm_write_device_figures(const nm_document *document, const nm_fleet *fleet);

// A line, or a test case, for each node; and one for the fleet if anything was found that belongs to no node.
void nm_write_fleet_csv(FILE *out, const nm_fleet *fleet);
void nm_write_junit(FILE *out, const nm_fleet *fleet);

// Verdicts and figures, for the node exporter's textfile collector.
void nm_write_prometheus(FILE *out, const nm_fleet *fleet);

// The verdict of a single node, with its worst finding.
void nm_write_one_line(FILE *out, const nm_fleet *fleet);

// A limits file with a floor `margin` below each median. Writes nothing, and fails, if there is no figure for one.
// The network's come from the last whole launch of `network`.
int nm_draft_limits(FILE *out, const nm_fleet *pilot, const nm_fleet *network, double margin, nm_error *error);

// For the tables of these: columns of words and then of numbers, and a row with all its cells.
void nm_add_columns(nm_table *table, const char *const *titles, int count, int first_number);
void nm_add_cells(nm_table *table, const char *const *cells);
