// What a verdict rests on, so that a signed page can be held against the files.
#include "driver/fleet/outputs.h"
#include "driver/support/text.h"

#include <stdlib.h>
#include <string.h>

static int by_checksum(const void *left, const void *right) {
  return strcmp(((const nm_checksum *)left)->text, ((const nm_checksum *)right)->text);
}

// Of the records' checksums, sorted, one a line.
static nm_checksum checksum_of_all(const nm_record_set *set) {
  nm_checksum *each = nm_allocate(set->count, sizeof *each);
  for (int r = 0; r < set->count; r++)
    each[r] = set->records[r].sha256;
  qsort(each, set->count, sizeof *each, by_checksum);
  nm_sha256 hash = nm_sha256_start();
  for (int r = 0; r < set->count; r++) {
    nm_sha256_add(&hash, each[r].text, strlen(each[r].text));
    nm_sha256_add(&hash, "\n", 1);
  }
  free(each);
  return nm_sha256_finish(hash);
}

static const char *list_expectations(nm_pool *pool, const nm_criteria *criteria) {
  const char *const items[] = {
      criteria->gpus_per_node > 0 ? nm_text_count(pool, criteria->gpus_per_node, "GPU") : "",
      criteria->cores ? nm_text_count(pool, criteria->cores, "core") : "",
      criteria->memory_bytes > 0 ? nm_pool_format(pool, "%s of memory", nm_show_bytes(pool, criteria->memory_bytes))
                                 : "",
      criteria->ports ? nm_text_count(pool, criteria->ports, "active port") : "",
  };
  const char *list = "";
  for (int i = 0; i < NM_LENGTH(items); i++)
    list = nm_text_join(pool, list, ", ", items[i]);
  return *list ? nm_pool_format(pool, "Expected of each node: %s", list) : "";
}

void nm_write_terms(const nm_document *document, const nm_fleet *fleet) {
  const nm_criteria *criteria = fleet->criteria;
  nm_pool pool = {0};
  const char *waivers = "";
  for (int w = 0; w < criteria->waived_count; w++)
    if (fleet->waiver_is_used[w])
      waivers = nm_text_join(&pool, waivers, ", ", nm_text_printable(&pool, criteria->waived[w]));
  const char *const terms[] = {
      fleet->records->count < 2 ? ""
                                : nm_pool_format(&pool, "Records: %d. Their checksums together have SHA-256 %s",
                                                 fleet->records->count, checksum_of_all(fleet->records).text),
      criteria->limits
          ? nm_pool_format(&pool, "Limits: %s, of SHA-256 %s", criteria->limits->path, criteria->limits->sha256.text)
          : "",
      fleet->soak_seconds > 0 ? nm_pool_format(&pool, "Required soak: %s", nm_show_duration(&pool, fleet->soak_seconds))
                              : "",
      list_expectations(&pool, criteria),
      *waivers ? nm_pool_format(&pool, "Waived: %s", waivers) : "",
  };
  for (int t = 0; t < NM_LENGTH(terms); t++)
    if (*terms[t])
      document->format->paragraph(document->out, terms[t]);
  nm_pool_free(&pool);
}

void nm_write_checksums(const nm_document *document, const nm_fleet *fleet) {
  static const nm_column columns[] = {
      {"host", NM_COLUMN_WORDS}, {"started", NM_COLUMN_WORDS}, {"SHA-256", NM_COLUMN_WORDS}};
  nm_table table = {.caption = "Records"};
  nm_table_add_columns(&table, columns, NM_LENGTH(columns));
  NM_EACH (const nm_record, record, fleet->records->records, fleet->records->count) {
    const char *limits = nm_record_lookup(record, "acceptance.limits.sha256");
    nm_table_row *row = nm_table_add_row(&table);
    row->cell[0] = record->host;
    row->cell[1] = record->started;
    row->cell[2] = *record->sha256.text ? record->sha256.text : "n/a";
    row->remark = *limits ? nm_pool_format(&table.pool, "ran under the limits of SHA-256 %s", limits) : NULL;
  }
  nm_document_add_table(document, &table);
}
