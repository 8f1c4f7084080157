#include "backends/cuda/nccl.h"

#include "backends/library.h"

#include <stdio.h>

nm_nccl_functions nm_nccl;

const char *nm_nccl_open(void) {
  static const char *const files[] = NM_CUDA_FILES("libnccl.so.2");
  static const nm_symbol symbols[] = {{"ncclGetVersion", &nm_nccl.version},
                                      {"ncclGetErrorString", &nm_nccl.status_text},
                                      {"ncclGetUniqueId", &nm_nccl.create_id},
                                      {"ncclCommInitRank", &nm_nccl.join},
                                      {"ncclCommInitAll", &nm_nccl.join_all},
                                      {"ncclCommDestroy", &nm_nccl.destroy},
                                      {"ncclCommGetAsyncError", &nm_nccl.later_status},
                                      {"ncclGroupStart", &nm_nccl.begin_group},
                                      {"ncclGroupEnd", &nm_nccl.end_group},
                                      {"ncclSend", &nm_nccl.send},
                                      {"ncclRecv", &nm_nccl.receive},
                                      {"ncclAllReduce", &nm_nccl.all_reduce},
                                      {NULL, NULL}};
  static nm_error reason;
  return nm_library_open(files, symbols, &reason) == 0 ? NULL : reason.text;
}

// Up to 2.8 the major number counts thousands, and from then on ten thousands.
void nm_nccl_name(char *name, size_t bytes) {
  int version = 0;
  nm_nccl.version(&version);
  const int major = version < 10000 ? 1000 : 10000;
  snprintf(name, bytes, "NCCL %d.%d.%d", version / major, version % major / 100, version % 100);
}

int nm_nccl_status(int status, nm_error *error) {
  return status ? nm_fail(error, "NCCL: %s", nm_nccl.status_text(status)) : 0;
}
