// Reading the small files under /proc and /sys.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// NULL if it cannot be read.
FILE *nm_file_open_in(const char *folder, const char *name);

// The rest of the first line that starts with `key`, without white space at its end; or "".
void nm_file_text(const char *folder, const char *name, const char *key, char *text, size_t bytes);

// The number that this text starts with, or `otherwise`.
int64_t nm_file_number(const char *folder, const char *name, const char *key, int64_t otherwise);

// Calls `visit` on each path under `root` that matches a glob, in the order of their names.
void nm_each_folder(const char *root, const char *pattern, void (*visit)(const char *folder, void *context),
                    void *context);
