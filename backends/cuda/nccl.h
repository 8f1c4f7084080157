// The part of NCCL that nestmark calls, all of it there since 2.7. The build needs no header of it:
// tests/fleet/library_abi.c holds these declarations against nccl.h. Each function returns 0 for success.
#pragma once

#include "backends/error.h"

#include <nestmark/portable.h>

enum { NM_NCCL_UINT32 = 3, NM_NCCL_FLOAT32 = 7, NM_NCCL_SUM = 0 };

typedef struct ncclComm *nm_nccl_communicator;

typedef struct nm_nccl_id {
  char bytes[128];
} nm_nccl_id;

typedef struct nm_nccl_functions {
  int (*version)(int *version);
  const char *(*status_text)(int status);
  int (*create_id)(nm_nccl_id *id);
  int (*join)(nm_nccl_communicator *communicator, int ranks, nm_nccl_id id, int rank);
  int (*join_all)(nm_nccl_communicator *communicators, int count, const int *devices);
  int (*destroy)(nm_nccl_communicator communicator);
  int (*later_status)(nm_nccl_communicator communicator, int *status);
  int (*begin_group)(void);
  int (*end_group)(void);
  int (*send)(const void *from, size_t count, int type, int peer, nm_nccl_communicator communicator, void *stream);
  int (*receive)(void *to, size_t count, int type, int peer, nm_nccl_communicator communicator, void *stream);
  int (*all_reduce)(const void *from, void *to, size_t count, int type, int operation,
                    nm_nccl_communicator communicator, void *stream);
} nm_nccl_functions;

NM_EXTERN nm_nccl_functions nm_nccl;

// Fills them in. Returns NULL, or why it could not.
NM_EXTERN const char *nm_nccl_open(void);

// "NCCL 2.28.9".
NM_EXTERN void nm_nccl_name(char *name, size_t bytes);

// Turns a function's status into 0 or -1.
NM_EXTERN int nm_nccl_status(int status, nm_error *error);
