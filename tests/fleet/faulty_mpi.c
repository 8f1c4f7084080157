// Linked into nestmark-fabric, through MPI's profiling interface. Each rank has a host of its own, n1 and so on.
//   FAULTY_RANK   the rank that goes wrong, from its 100th message on
//   FAULT         its messages are "corrupt"; it "dies", "hangs" or "freezes"; or it is "deaf", and unheard too
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_FAULTY_MESSAGE = 100, LONGEST = 1024, UNUSED_TAG = 99 };

static int own_rank, messages;

__attribute__((constructor)) static void name_host(void) {
  const char *rank = getenv("OMPI_COMM_WORLD_RANK") ? getenv("OMPI_COMM_WORLD_RANK") : getenv("PMI_RANK");
  char name[16];
  own_rank = rank ? (int)strtol(rank, NULL, 10) : 0;
  snprintf(name, sizeof name, "n%d", own_rank + 1);
  setenv("SLURMD_NODENAME", name, 1);
}

static bool has(const char *fault) {
  const char *rank = getenv("FAULTY_RANK");
  const char *chosen = getenv("FAULT");
  return rank && chosen && messages >= FIRST_FAULTY_MESSAGE && strtol(rank, NULL, 10) == own_rank &&
         strcmp(chosen, fault) == 0;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
  static uint32_t damaged[LONGEST];
  messages++;
  if (has("dies"))
    raise(SIGKILL);
  if (has("freezes"))
    raise(SIGSTOP);
  while (has("hangs"))
    pause();
  if (has("corrupt") && count > 2 && count <= LONGEST) {
    memcpy(damaged, buf, count * sizeof *damaged);
    damaged[2] ^= 0x100;
    buf = damaged;
  }
  return PMPI_Isend(buf, count, datatype, dest, has("deaf") ? UNUSED_TAG : tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm, MPI_Request *request) {
  return PMPI_Irecv(buf, count, datatype, source, has("deaf") ? UNUSED_TAG + 1 : tag, comm, request);
}

// The ranks outnumber the cores, and some libraries never give theirs up.
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
  const int result = PMPI_Test(request, flag, status);
  if (!*flag)
    usleep(20);
  return result;
}
