#pragma once

#include "backends/error.h"
#include "driver/support/pool.h"

#include <stdio.h>

// Creates the folder and its parents, and fails unless it can be written to.
int nm_folder_create(const char *path, nm_error *error);

// A new, empty folder in `parent`, or in TMPDIR if that is NULL. Returns its path, or NULL.
const char *nm_folder_create_temporary(nm_pool *pool, const char *parent, nm_error *error);

// With all that it holds, as far as that can be removed. Links are not followed.
void nm_folder_remove(const char *path);

// Closes a file that was opened for writing, and fails if any write did. NULL stands for an fopen that has just failed.
int nm_file_close(FILE *file, const char *path, nm_error *error);
