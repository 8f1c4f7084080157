// The options of `nestmark fabric`, which checks them and hands them on to nestmark-fabric.
#pragma once

#include "driver/commands/command.h"
#include "driver/planning/request.h"

typedef enum { NM_MPI, NM_NCCL, NM_TRANSPORT_COUNT } nm_transport_id;

extern const char *const nm_transport_names[NM_TRANSPORT_COUNT];

typedef struct nm_fabric_request {
  const char *folder;
  bool transports[NM_TRANSPORT_COUNT];
  bool chose_transports; // so the absence of one is an error
  int64_t largest_bytes; // of a message; 0: the transport's own
  double timeout;
  nm_fault fault;
} nm_fabric_request;

enum { NM_FABRIC_TRANSPORT, NM_FABRIC_SIZE, NM_FABRIC_TIMEOUT, NM_FABRIC_INJECT, NM_FABRIC_DRY_RUN, NM_FABRIC_OUT };

#define NM_FABRIC_COMMAND(function)                                                                                    \
  {                                                                                                                    \
    .name = "fabric", .summary = "Test the network between the nodes that srun or mpirun starts it on.",               \
    .options =                                                                                                         \
        {                                                                                                              \
            [NM_FABRIC_TRANSPORT] = {"transport", "mpi|nccl", "test only this (default: MPI, and NCCL on GPU nodes)"}, \
            [NM_FABRIC_SIZE] = {"size", "BYTES", "of the largest message (default: 2^20 for MPI, 2^28 for NCCL)"},     \
            [NM_FABRIC_TIMEOUT] = {"timeout", "TIME", "give up when one step takes longer (default: 2m)"},             \
            [NM_FABRIC_INJECT] = {"inject", "skip|last|swap|nan", "damage the messages, to watch validation fail"},    \
            [NM_FABRIC_DRY_RUN] = {"dry-run", NULL, "check the options and run nothing"},                              \
            [NM_FABRIC_OUT] = {"out", "DIR", "the shared folder for the records (default: results/runs)"},             \
        },                                                                                                             \
    .run = (function),                                                                                                 \
  }

int nm_fabric_parse(const nm_arguments *arguments, nm_fabric_request *request, nm_error *error);
