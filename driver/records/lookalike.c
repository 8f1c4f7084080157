#include "driver/records/lookalike.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define PACKED "@(gz|bz2|xz|zst|lz4|lzma|z|zip|7z|rar|tar|tgz|tbz2|txz|gpg)"

static bool is_named(const char *name, const char *glob) {
  return fnmatch(glob, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool starts_with_run_line(const char *path) {
  char start[256] = "";
  FILE *file = fopen(path, "r");
  if (!file)
    return false;
  start[fread(start, 1, sizeof start - 1, file)] = '\0';
  fclose(file);
  return start[strspn(start, "\xef\xbb\xbf \t\r\n")] == '{' && strstr(start, "\"type\"") && strstr(start, "\"run\"");
}

bool nm_looks_like_record(const char *path, const char *name, bool is_regular) {
  // The twins that macOS adds to an archive, checksums and signatures, and packed logs.
  if (is_named(name, "._*") || is_named(name, "*.@(sha256|md5|sig|asc)") || is_named(name, "*.@(txt|log|out)." PACKED))
    return false;
  return is_named(name, "*.jsonl*") || is_named(name, "*." PACKED) || (is_regular && starts_with_run_line(path));
}
