#include "driver/support/text.h"

#include <string.h>

enum { REPLACEMENT = 0xfffd };

bool nm_text_equal(const char *left, const char *right) {
  return strcmp(left, right) == 0;
}

uint32_t nm_text_next(const char **text) {
  static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
  const unsigned char *byte = (const unsigned char *)(*text)++;
  if (*byte < 0x80)
    return *byte;
  if (*byte < 0xc0 || *byte > 0xf4)
    return REPLACEMENT;
  const int following = 1 + (*byte >= 0xe0) + (*byte >= 0xf0);
  uint32_t character = *byte & (0x3fU >> following);
  for (int i = 1; i <= following; i++) {
    if ((byte[i] & 0xc0) != 0x80)
      return REPLACEMENT;
    character = character << 6 | (byte[i] & 0x3fU);
  }
  if (character < smallest[following] || character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
    return REPLACEMENT;
  *text += following;
  return character;
}

int nm_text_width(const char *text) {
  int width = 0;
  for (; *text; text++)
    width += (*text & 0xc0) != 0x80;
  return width;
}

char *nm_text_printable(nm_pool *pool, const char *text) {
  char *copy = nm_pool_allocate(pool, strlen(text) + 1, 1), *end = copy;
  while (*text) {
    const char *start = text;
    const uint32_t character = nm_text_next(&text);
    if (character < ' ' || (character >= 0x7f && character < 0xa0) || (character >= REPLACEMENT && character <= 0xffff))
      *end++ = '?';
    else
      while (start < text)
        *end++ = *start++;
  }
  return copy;
}

const char *nm_text_join(nm_pool *pool, const char *list, const char *separator, const char *item) {
  if (!*list || !*item)
    return *list ? list : item;
  char *joined = nm_pool_keep(pool, nm_reserve(strlen(list) + strlen(separator) + strlen(item) + 1));
  stpcpy(stpcpy(stpcpy(joined, list), separator), item);
  return joined;
}

const char *nm_text_shell_word(nm_pool *pool, const char *text) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=^";
  if (*text && !text[strspn(text, plain)])
    return text;
  char *word = nm_pool_allocate(pool, 4 * strlen(text) + 3, 1), *end = word;
  *end++ = '\'';
  for (; *text; text++)
    if (*text == '\'')
      end = stpcpy(end, "'\\''");
    else
      *end++ = *text;
  *end = '\'';
  return word;
}

const char *nm_text_count(nm_pool *pool, long count, const char *noun) {
  return nm_pool_format(pool, "%ld %s%s", count, noun, count == 1 ? "" : "s");
}

const char *nm_text_cut(nm_pool *pool, const char *text, int characters) {
  if (nm_text_width(text) <= characters)
    return text;
  const char *end = text;
  for (int i = 1; i < characters; i++)
    nm_text_next(&end);
  return nm_pool_format(pool, "%.*s…", (int)(end - text), text);
}
