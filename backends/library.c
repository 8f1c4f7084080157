#include "backends/library.h"

#include <dlfcn.h>
#include <string.h>

int nm_library_open(const char *const *files, const nm_symbol *symbols, nm_error *error) {
  void *library = NULL;
  *error = (nm_error){0};
  for (; !(library = dlopen(*files, RTLD_NOW)); files++) {
    if (!strchr(*files, '/')) // a record may have to be free of paths
      nm_fail(error, "%s%s%s", error->text, *error->text ? "; " : "", dlerror());
    if (!files[1])
      return -1;
  }
  for (; symbols->name; symbols++) {
    void *address = dlsym(library, symbols->name);
    if (!address)
      return nm_fail(error, "%s has no %s", *files, symbols->name);
    memcpy(symbols->pointer, &address, sizeof address);
  }
  return 0;
}
