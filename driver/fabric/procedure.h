// The network test as one rank goes through it, on one transport. docs/network.md describes it.
#pragma once

#include "driver/fabric/transport.h"
#include "driver/planning/request.h"
#include "driver/records/record.h"

enum { NM_SMALLEST_BYTES = 8, NM_FABRIC_SAMPLES = 5 };

typedef enum { NM_PING_PONG, NM_ONE_WAY, NM_BOTH_WAYS, NM_ALL_REDUCE, NM_ALL_TO_ALL, NM_EXCHANGE_COUNT } nm_exchange;

// One row. That of a one-way stream is its sender's, and that of a wrong message its receiver's.
typedef struct nm_fabric_row {
  nm_exchange exchange;
  nm_status status;
  int round; // from 1; 0 in the sweep of sizes
  int peer;  // a rank, or -1
  int ranks;
  int64_t bytes; // of a message; of all that a rank sends in an all-to-all
  int calls, sample_count;
  double samples[NM_FABRIC_SAMPLES]; // seconds a call; of a ping-pong, a message
  nm_error reason;
  bool is_disturbed; // one of a pair lost processor time in most of the samples
} nm_fabric_row;

// The ranks of a launch. Every host has as many, one on each rail. On a single host, each rank counts as a host.
typedef struct nm_team {
  int rank, hosts, rails, host, rail;
  const int *rank_at; // [host * rails + rail]
  bool is_on_one_host;
  nm_fault fault;
  // All ranks call these three.
  void (*barrier)(void);
  void (*maximum)(double *values, int count);
  void (*gather)(const void *own, size_t bytes, void *all);
  double (*swap)(int peer, double value);
  double (*now)(void);
  void (*start_watching)(void);
  bool (*was_disturbed)(void); // by a loss of processor time, since the call above
  void (*begin_own_work)(int round);
  void (*report)(const nm_transport *via, const nm_fabric_row *row);
} nm_team;

void nm_fabric_measure(const nm_team *team, const nm_transport *via);
