#include "suite/polyhedral/peers/library.h"

int nm_library_verdict(const nm_call *call, int status, nm_error *error) {
  return status ? nm_fail(error, "%s failed with status %d", call->library.name, status) : 0;
}
