// Small allocations for the driver's own bookkeeping. Failing one ends the program with NM_EXIT_INCOMPLETE, since
// nothing could be reported without it. Benchmark arrays come from the backends, whose failures become rows.
#pragma once

#include <stdarg.h>
#include <stddef.h>

// Returns what a library has allocated, unless that is NULL.
void *nm_allocated(void *memory) __attribute__((returns_nonnull));

// Zeroed.
void *nm_allocate(size_t count, size_t size) __attribute__((returns_nonnull));

// Not zeroed.
void *nm_reserve(size_t bytes) __attribute__((returns_nonnull));

// Makes room for element `count` of an array that grows only through this function, from NULL.
void *nm_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

// Gives back the spare room of such an array, which cannot grow afterwards.
void *nm_trim(void *array, size_t count, size_t size);

// A loop with `item` pointing at each element in turn. An empty array may be NULL, to which C allows no adding, even of
// 0. NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration takes none
#define NM_EACH(type, item, array, count) for (type *item = (array); (count) > 0 && item < (array) + (count); item++)

// The caller frees the text.
char *nm_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *nm_format_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));
