// UTF-8 text, whatever the locale.
#pragma once

#include "driver/support/pool.h"

#include <stdbool.h>
#include <stdint.h>

bool nm_text_equal(const char *left, const char *right);

// Decodes one character and steps over it. A byte that is not UTF-8 reads as U+FFFD.
uint32_t nm_text_next(const char **text);

// In characters.
int nm_text_width(const char *text);

// Cut to so many characters, of which the last is then an ellipsis.
const char *nm_text_cut(nm_pool *pool, const char *text, int characters);

// A copy that is safe on one line of a terminal: control characters and bytes that are not UTF-8 become '?'.
char *nm_text_printable(nm_pool *pool, const char *text) __attribute__((returns_nonnull));

// "<list><separator><item>", or whichever of the two is not empty.
const char *nm_text_join(nm_pool *pool, const char *list, const char *separator, const char *item);

// One word for a POSIX shell.
const char *nm_text_shell_word(nm_pool *pool, const char *text);

// "1 row", "2 rows".
const char *nm_text_count(nm_pool *pool, long count, const char *noun);
