#include "driver/support/files.h"

#include "driver/support/memory.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int nm_folder_create(const char *path, nm_error *error) {
  if (!*path)
    return nm_fail(error, "the output folder's name is empty");
  char *folder = nm_format("%s/", path);
  int cause = 0;
  for (char *slash = strchr(folder + 1, '/'); slash && !cause; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
      cause = errno;
    *slash = '/';
  }
  if (!cause && access(folder, W_OK | X_OK) != 0)
    cause = errno;
  free(folder);
  return cause ? nm_fail(error, "cannot write to the folder %s: %s", path, strerror(cause)) : 0;
}

const char *nm_folder_create_temporary(nm_pool *pool, const char *parent, nm_error *error) {
  parent = parent ? parent : getenv("TMPDIR");
  char *folder = nm_pool_format(pool, "%s/nestmark-XXXXXX", parent && *parent ? parent : "/tmp");
  if (mkdtemp(folder))
    return folder;
  nm_fail(error, "cannot create %s: %s", folder, strerror(errno));
  return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  remove(path);
  return 0;
}

void nm_folder_remove(const char *path) {
  enum { OPEN_FOLDERS = 16 };
  nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

int nm_file_close(FILE *file, const char *path, nm_error *error) {
  if (file) {
    const int failed = ferror(file);
    if (fclose(file) == 0 && !failed)
      return 0;
  }
  return nm_fail(error, "cannot write %s: %s", path, strerror(errno));
}
