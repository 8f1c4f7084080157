// Files that the reader does not take for records, though they may be or hold some. For read.c.
#pragma once

#include <stdbool.h>

// `name` is the last part of the path. Only a regular file is looked into.
bool nm_looks_like_record(const char *path, const char *name, bool is_regular);
