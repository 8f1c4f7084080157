#include "driver/reports/formats/document.h"

void nm_verdict_add(nm_verdict *verdict, nm_pool *pool, const char *format, ...) {
  if (++verdict->finding_total > NM_MOST_FINDINGS) {
    verdict->findings[NM_MOST_FINDINGS - 1] =
        nm_pool_format(pool, "and %ld more", verdict->finding_total - NM_MOST_FINDINGS + 1);
    return;
  }
  va_list arguments;
  va_start(arguments, format);
  verdict->findings[verdict->finding_count++] = nm_pool_keep(pool, nm_format_list(format, arguments));
  va_end(arguments);
}

nm_verdict nm_verdict_abridged(const nm_verdict *verdict, nm_pool *pool, int most) {
  nm_verdict brief = *verdict;
  if (brief.finding_count > most) {
    brief.finding_count = most;
    brief.findings[most - 1] = nm_pool_format(pool, "and %ld more", brief.finding_total - most + 1);
  }
  return brief;
}

static void write_and_free(FILE *out, nm_table *table, void (*write)(FILE *, const nm_table *)) {
  nm_table_drop_empty_columns(table);
  if (table->column_count)
    write(out, table);
  nm_table_free(table);
}

void nm_document_add_table(const nm_document *document, nm_table *table) {
  write_and_free(document->out, table, document->format->table);
}

void nm_document_add_fragment(const nm_document *document, nm_table *table) {
  write_and_free(document->out, table, document->format->fragment);
}
