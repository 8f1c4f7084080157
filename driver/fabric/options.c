#include "driver/fabric/options.h"

#include "driver/fabric/procedure.h"
#include "driver/support/names.h"

// MPI counts in an int.
enum { LARGEST_BYTES = 1 << 30 };

const char *const nm_transport_names[NM_TRANSPORT_COUNT] = {[NM_MPI] = "mpi", [NM_NCCL] = "nccl"};

static int parse_transports(const nm_strings *given, nm_fabric_request *request, nm_error *error) {
  request->chose_transports = given->count > 0;
  for (int t = 0; t < NM_TRANSPORT_COUNT; t++)
    request->transports[t] = !request->chose_transports;
  for (int i = 0; i < given->count; i++) {
    const int found = nm_name_find("transport", given->item[i], nm_transport_names, NM_TRANSPORT_COUNT, error);
    if (found < 0)
      return -1;
    request->transports[found] = true;
  }
  return 0;
}

int nm_fabric_parse(const nm_arguments *arguments, nm_fabric_request *request, nm_error *error) {
  const char *size = nm_argument(arguments, NM_FABRIC_SIZE, NULL);
  const char *inject = nm_argument(arguments, NM_FABRIC_INJECT, NULL);
  const int fault = inject ? nm_name_find("fault", inject, nm_fault_names, NM_NO_FAULT, error) : NM_NO_FAULT;
  *request = (nm_fabric_request){nm_argument(arguments, NM_FABRIC_OUT, "results/runs"), .fault = fault};
  if (fault < 0 || parse_transports(&arguments->option[NM_FABRIC_TRANSPORT], request, error) != 0 ||
      (size && nm_integer_parse("--size", size, NM_SMALLEST_BYTES, LARGEST_BYTES, &request->largest_bytes, error)))
    return -1;
  if (request->largest_bytes % sizeof(uint32_t))
    return nm_fail(error, "--size must be a multiple of 4 bytes");
  return nm_duration_parse("--timeout", nm_argument(arguments, NM_FABRIC_TIMEOUT, "2m"), &request->timeout, error);
}
