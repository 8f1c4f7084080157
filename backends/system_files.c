#include "backends/system_files.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

FILE *nm_file_open_in(const char *folder, const char *name) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return fopen(path, "r");
}

void nm_file_text(const char *folder, const char *name, const char *key, char *text, size_t bytes) {
  FILE *file = nm_file_open_in(folder, name);
  *text = '\0';
  if (!file)
    return;
  for (char line[256]; fgets(line, sizeof line, file);)
    if (strncmp(line, key, strlen(key)) == 0) {
      snprintf(text, bytes, "%s", line + strlen(key));
      break;
    }
  fclose(file);
  for (size_t length = strlen(text); length > 0 && isspace((unsigned char)text[length - 1]); length--)
    text[length - 1] = '\0';
}

int64_t nm_file_number(const char *folder, const char *name, const char *key, int64_t otherwise) {
  char text[256];
  char *end;
  nm_file_text(folder, name, key, text, sizeof text);
  const int64_t number = strtoll(text, &end, 0);
  return end != text ? number : otherwise;
}

void nm_each_folder(const char *root, const char *pattern, void (*visit)(const char *folder, void *context),
                    void *context) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", root, pattern);
  glob_t found;
  if (glob(path, 0, NULL, &found) != 0)
    return;
  for (size_t i = 0; i < found.gl_pathc; i++)
    visit(found.gl_pathv[i], context);
  globfree(&found);
}
