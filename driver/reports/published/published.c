#include "driver/reports/published/published.h"

#include "driver/reports/provenance.h"
#include "driver/reports/tables/tables.h"
#include "driver/support/text.h"

// Sound devices of one model differ by less, with their hosts, cooling and drivers.
static const double tolerance = 0.1;

static bool is_from(const nm_machine *machine, const nm_published_ceiling *published) {
  for (int i = 0; i < machine->record_count; i++)
    if (nm_text_equal(machine->records[i]->id, published->record_id))
      return true;
  return false;
}

nm_estimate nm_published_rate(const nm_machine *machine, const nm_result *probe) {
  const nm_published_ceiling *found = nm_published_ceilings;
  while (found->kind &&
         !(nm_text_equal(found->kind, probe->platform->kind) &&
           nm_text_equal(found->benchmark, probe->row->benchmark) && nm_text_equal(found->size, probe->row->size)))
    found++;
  return found->kind && !is_from(machine, found) ? found->rate : NM_NO_ESTIMATE;
}

static bool has_published_kind(const nm_platform *platform) {
  const nm_published_ceiling *found = nm_published_ceilings;
  while (found->kind && !nm_text_equal(found->kind, platform->kind))
    found++;
  return found->kind;
}

static const char *add_share(nm_pool *pool, const char *list, const nm_result *probe, nm_estimate share) {
  return nm_text_join(pool, list, ", ", nm_pool_format(pool, "%s %.0f%%", nm_ceiling_name(probe), 100 * share.median));
}

const char *nm_judge_normality(nm_pool *pool, const nm_machine *machine, const nm_platform *platform) {
  const char *below = "", *doubtful = "";
  double least = INFINITY, most = 0;
  int measured = 0, compared = 0;
  NM_EACH (const nm_topic, topic, machine->topics, machine->topic_count) {
    const nm_result *probe = nm_topic_fastest(topic, platform);
    if (!probe || !nm_row_is_ceiling(probe->row) || probe->flags & NM_FLAG_DISTURBED)
      continue;
    measured++;
    const nm_estimate share = nm_estimate_ratio(probe->rate, nm_published_rate(machine, probe));
    if (!nm_estimate_known(share))
      continue;
    compared++;
    least = fmin(least, share.median);
    most = fmax(most, share.median);
    if (share.high < 1 - tolerance)
      below = add_share(pool, below, probe, share);
    else if (share.median < 1 - tolerance)
      doubtful = add_share(pool, doubtful, probe, share);
  }
  if (!compared)
    return measured && !has_published_kind(platform) ? "No record of this model is published to set it beside." : "";
  if (*below)
    return nm_pool_format(pool, "This device is slower than the published one of its model: %s.", below);
  if (*doubtful)
    return nm_pool_format(pool, "This device may be slower than the published one of its model, within the noise: %s.",
                          doubtful);
  return nm_pool_format(pool, "This device is %s: %.0f%% to %.0f%% of the published one of its model, over %s.",
                        least > 1 + tolerance ? "faster than normal" : "normal", 100 * least, 100 * most,
                        nm_text_count(pool, compared, "ceiling"));
}
