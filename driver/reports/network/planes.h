// The figures of one launch of the network test on one transport.
#pragma once

#include "driver/records/launches.h"
#include "driver/reports/results.h"

// One stream of a round, in GB/s. Its ends are places among the launch's ranks.
typedef struct nm_flow {
  int from, to, round;
  double rate;
} nm_flow;

typedef enum { NM_SENDING, NM_RECEIVING, NM_DUPLEX, NM_LATENCY, NM_PORT_FIGURE_COUNT } nm_port_figure;

// A rank's best over all its partners, which is what its own port can do. NULL where it has no figure.
typedef struct nm_port_figures {
  const nm_record_row *best[NM_PORT_FIGURE_COUNT];
  int rows[NM_PORT_FIGURE_COUNT], disturbed_rows[NM_PORT_FIGURE_COUNT];
  const char *model; // of its CPU or GPU; NULL without any figure
} nm_port_figures;

// The rows of one test at one size, over all pairs and rounds.
typedef struct nm_network_point {
  const nm_record_row *test;
  double bytes, least, median, most;
  int count;
} nm_network_point;

typedef struct nm_plane {
  const nm_launch *launch;
  const char *transport;
  nm_port_figures *ports;   // by place among the launch's ranks
  nm_network_point *points; // by test and size
  nm_flow *flows;
  double flow_bytes; // of their messages
  int flow_count, point_count, rounds;
} nm_plane;

enum { NM_MOST_PLANES = 2 };

// Returns how many the launch has. The pool owns what they point at.
int nm_find_planes(nm_pool *pool, const nm_launch *launch, nm_plane planes[NM_MOST_PLANES]);

// Gives the report the planes of its fabric records, with the selected tests.
void nm_report_add_network(nm_report *report);

bool nm_is_latency(const char *benchmark);

// Microseconds for a latency, and otherwise GB/s. NaN for NULL.
double nm_network_value(const nm_record_row *row);
const char *nm_network_unit(const char *benchmark);

// "MPI", "NCCL".
const char *nm_plane_title(const nm_plane *plane);
