// The tables of the network test.
#pragma once

#include "driver/reports/formats/document.h"
#include "driver/reports/network/planes.h"

// "MPI between 16 ranks, started 2027-01-04T15:00:00Z".
const char *nm_describe_plane(nm_pool *pool, const nm_plane *plane);

// Each test at every size or, if brief, at the smallest for latency and the largest for the rest.
void nm_write_network_sizes(const nm_document *document, const nm_plane *plane, bool is_brief);

// Each rank's best figures.
void nm_write_network_ports(const nm_document *document, const nm_plane *plane);

// Whether a point is the one that a brief table has of its test.
bool nm_is_headline(const nm_plane *plane, const nm_network_point *point);
