#include "suite/polyhedral/peers/nvidia.h"

#include <stdio.h>

// As in library_types.h.
enum { MAJOR = 0, MINOR = 1, PATCH = 2 };

int nm_nvidia_open(const nm_nvidia_library *library, nm_call *call, nm_error *error) {
  int major = 0, minor = 0, patch = 0;
  library->get_version(MAJOR, &major);
  library->get_version(MINOR, &minor);
  library->get_version(PATCH, &patch);
  snprintf(call->library.name, sizeof call->library.name, "%s %d.%d.%d", library->name, major, minor, patch);
  int status = library->create(&call->state);
  status = status ? status : library->set_stream(call->state, call->device->stream);
  return status ? nm_fail(error, "%s cannot start: status %d", call->library.name, status) : 0;
}
