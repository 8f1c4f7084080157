// Figures against limits, against their device's own peak, against their like, and against the start of their own soak.
#include "driver/fleet/judging.h"
#include "driver/fleet/waivers.h"
#include "driver/records/peaks.h"

#include <string.h>

static const double FAR_ABOVE_FLOOR = 50;

typedef struct subject {
  nm_fleet *fleet;
  nm_attempt *attempt;
  const nm_component *component;
  nm_figure *figure;
} subject;

static bool is_host_link(const nm_record_row *row) {
  return nm_text_equal(row->benchmark, "ceiling.h2d") || nm_text_equal(row->benchmark, "ceiling.d2h");
}

static const char *explain_link(nm_pool *pool, const nm_component *gpu) {
  const double *value = gpu->overall.value;
  if (gpu->pcie_width < fmax(nm_fact_number(nm_component_fact(gpu, "max_pcie_width")),
                             nm_fact_number(nm_component_fact(gpu, "card_pcie_width"))) ||
      gpu->pcie_generation < nm_fact_number(nm_component_fact(gpu, "max_pcie_generation")))
    return nm_pool_format(pool, "a PCIe link of generation %s, width %s", nm_show_reading(pool, gpu->pcie_generation),
                          nm_show_reading(pool, gpu->pcie_width));
  if (value[NM_PCIE_REPLAYS] > 0)
    return "PCIe replays";
  return "the slot or the host's memory, since no sensor shows a fault in the link";
}

static const char *explain_gpu(nm_pool *pool, const nm_component *gpu) {
  const double *value = gpu->under_load.value, top = nm_fact_number(nm_component_fact(gpu, "max_sm_mhz"));
  if (isnan(value[NM_SM_MHZ]))
    return "unknown without telemetry";
  const char *cause = "none that its sensors show";
  if (nm_share_of_load(gpu, NM_THERMAL_S) > 0)
    cause = nm_pool_format(pool, "heat, up to %s °C", nm_show_reading(pool, value[NM_TEMPERATURE_C]));
  else if (nm_share_of_load(gpu, NM_SLOWDOWN_S) > 0)
    cause = "a hardware slowdown or the power brake";
  else if (gpu->overall.value[NM_ECC_CORRECTED] > 0)
    cause = "the correction of memory errors";
  else if (value[NM_SM_MHZ] < 0.9 * top && nm_share_of_load(gpu, NM_POWER_CAP_S) > 0.25)
    cause = nm_pool_format(pool, "its power limit of %s W", nm_component_fact(gpu, "power_limit_w"));
  else if (value[NM_SM_MHZ] < 0.9 * top)
    cause = "clocks that are set low";
  return nm_pool_format(pool, "%s (SM clock %.0f of %s MHz, memory %s MHz)", cause, value[NM_SM_MHZ],
                        nm_show_reading(pool, top), nm_show_reading(pool, value[NM_MEMORY_MHZ]));
}

static const char *likely_cause(const subject *of) {
  const nm_record_row *row = of->figure->row;
  if (of->component->is_gpu && nm_text_equal(row->benchmark, "ceiling.p2p"))
    return nm_pool_format(&of->fleet->pool, "the link to %s%s", *row->peer ? "GPU " : "its peer", row->peer);
  if (nm_text_equal(row->benchmark, "ceiling.allreduce"))
    return "a link between any two of the node's GPUs";
  if (of->component->is_gpu)
    return (is_host_link(row) ? explain_link : explain_gpu)(&of->fleet->pool, of->component);
  if (row->flags & NM_FLAG_THROTTLED)
    return "heat or a CPU quota, which held it back";
  return row->unit == NM_UNIT_BYTES ? "missing or slow memory modules, or another process"
                                    : "the CPU's clock settings, or another process";
}

// Where the launch may be to blame, the hardware is not. Like figures had as many threads, but limits may have had
// more.
static bool blames_launch(const subject *of, bool against_limit) {
  const nm_component *component = of->component;
  if (nm_lacks_near_memory(component->record) && (!component->is_gpu || is_host_link(of->figure->row)))
    return true;
  if (!component->is_gpu)
    return of->figure->row->flags & NM_FLAG_OVERSUBSCRIBED || (against_limit && nm_lacks_cores(component->record));
  NM_EACH (const nm_component, other, of->attempt->components, of->attempt->component_count)
    if (other != component && nm_text_equal(other->id, component->id))
      return true;
  return is_host_link(of->figure->row) && nm_lacks_cores(component->record) &&
         nm_text_equal(nm_component_fact(component, "has_near_cores"), "false");
}

// What may have held the figure back on sound hardware, or NULL.
static const char *excuse(const subject *of, bool against_limit) {
  if (nm_crosses_iommu(of->component, of->figure->row))
    return "the IOMMU, which translates peer copies: boot with iommu=pt";
  return blames_launch(of, against_limit) ? "the launch, not the hardware" : NULL;
}

static void find_slow(const subject *of, nm_grade grade, bool against_limit, const char *measure, double rate) {
  nm_pool *pool = &of->fleet->pool;
  const nm_figure *figure = of->figure;
  const char *setting = excuse(of, against_limit);
  nm_find(of->fleet, &of->attempt->findings, setting && grade == NM_GRADE_SLOW ? NM_GRADE_INCOMPLETE : grade,
          of->component, "%s is %s %s, %.1f%% below %s, %s. Likely cause: %s", figure->row->benchmark,
          nm_show_figure(pool, figure->rate), nm_unit_names[figure->row->unit], 100 * (1 - figure->rate / rate),
          measure, nm_show_figure(pool, rate), setting ? setting : likely_cause(of));
}

static void judge_against_like(const subject *of) {
  const nm_like *like = of->figure->like;
  const nm_grade grade = nm_like_grade(like, of->figure->rate);
  if (grade != NM_GRADE_PASS)
    find_slow(of, grade, false, nm_pool_format(&of->fleet->pool, "the median of %d like it", like->count),
              like->median);
}

// Links that several tasks measure at once may share a switch.
static void judge_against_peak(const subject *of) {
  const nm_component *gpu = of->component;
  nm_figure *figure = of->figure;
  nm_pool *pool = &of->fleet->pool;
  if (!gpu->is_gpu || !nm_is_acceptance(gpu->record) ||
      (is_host_link(figure->row) && *nm_record_lookup(gpu->record, "task.count")))
    return;
  const nm_peak peak = nm_row_peak(gpu->record, gpu->path, figure->row);
  figure->peak = peak.rate;
  if (!(figure->rate < peak.least_share * peak.rate))
    return;
  const char *setting = excuse(of, true);
  nm_find_waivable(
      of->fleet, &of->attempt->findings, setting ? NM_GRADE_INCOMPLETE : NM_GRADE_SLOW, gpu, NM_WAIVE_BELOW_PEAK,
      nm_pool_format(pool, "%s is %s %s, %.0f%% of its own peak of %s, where %.0f%% is required. Likely cause: %s",
                     figure->row->benchmark, nm_show_figure(pool, figure->rate), nm_unit_names[figure->row->unit],
                     100 * figure->rate / peak.rate, nm_show_figure(pool, peak.rate), 100 * peak.least_share,
                     setting ? setting : likely_cause(of)));
}

// Only a loss that both windows' intervals leave no doubt of counts.
static void judge_against_start(const subject *of) {
  const nm_estimate first = nm_row_rate(of->figure->first_window), last = nm_row_rate(of->figure->row);
  const double loss = 1 - last.high / first.low;
  if (loss >= NM_GAP_TO_WARN || (isnan(loss) && 1 - last.median / first.median >= NM_GAP_TO_FAIL))
    find_slow(of, loss >= NM_GAP_TO_FAIL ? NM_GRADE_SLOW : NM_GRADE_WARN, false, "the first window of its soak",
              first.median);
}

typedef struct limit_use {
  bool names_a_device;
  double least_rate; // among the latest attempts
} limit_use;

static void apply_limit(const subject *of, const nm_limit *limit) {
  nm_figure *figure = of->figure;
  nm_pool *pool = &of->fleet->pool;
  figure->has_limit = true;
  figure->floor = fmax(figure->floor, limit->min);
  if (figure->rate < limit->min)
    find_slow(of, NM_GRADE_SLOW, true, nm_pool_format(pool, "the min of %s", limit->where), limit->min);
  if (figure->rate > limit->max)
    nm_find(of->fleet, &of->attempt->findings, NM_GRADE_HARDWARE, of->component, "%s is %s %s, above the max of %s, %s",
            limit->benchmark, nm_show_figure(pool, figure->rate), nm_unit_names[figure->row->unit], limit->where,
            nm_show_figure(pool, limit->max));
}

// Such a task is incomplete for that alone. A quick check is meant to leave tests out.
static bool is_partial(const nm_fleet *fleet, const nm_attempt *attempt) {
  return nm_is_quick_check(attempt->records[0]) ||
         (fleet->criteria->is_own_record && *nm_record_lookup(attempt->records[0], "task.count") &&
          nm_count_gpus(attempt));
}

// Returns whether the limit matched a row.
static bool judge_against_limit(nm_fleet *fleet, nm_attempt *attempt, const nm_limit *limit, limit_use *use) {
  bool names_a_device = false, matched = false;
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count) {
    if (!nm_limit_names_model(limit, part->model))
      continue;
    names_a_device = true;
    NM_EACH (nm_figure, figure, part->figures, part->figure_count)
      if (nm_limit_names_test(limit, figure->row)) {
        matched = true;
        use->least_rate = fmin(use->least_rate, figure->rate);
        apply_limit(&(subject){fleet, attempt, part, figure}, limit);
      }
  }
  use->names_a_device |= names_a_device || is_partial(fleet, attempt);
  if (names_a_device && !matched && !is_partial(fleet, attempt) && !attempt->records[0]->defect)
    nm_find(fleet, &attempt->findings, NM_GRADE_INCOMPLETE, NULL, "no row matches %s: %s %s %s on '%s'", limit->where,
            limit->benchmark, *limit->variant ? limit->variant : "*", *limit->size ? limit->size : "*", limit->device);
  return matched;
}

// `uses` is NULL unless the criteria's limits judge a latest attempt.
static void judge_against_limits(nm_fleet *fleet, nm_attempt *attempt, limit_use *uses) {
  const nm_limits *limits = attempt->limits;
  bool matched = false;
  for (int l = 0; l < limits->count; l++)
    matched |= judge_against_limit(fleet, attempt, &limits->limit[l], uses ? &uses[l] : &(limit_use){0});
  if (!matched && !is_partial(fleet, attempt) && attempt->findings.grade < NM_GRADE_INCOMPLETE)
    nm_find(fleet, &attempt->findings, NM_GRADE_INCOMPLETE, NULL, "no limit in %s names its hardware", limits->path);
  NM_EACH (const nm_component, part, attempt->components, matched ? attempt->component_count : 0) {
    bool has_limit = !part->is_gpu || nm_is_quick_check(part->record);
    for (int f = 0; f < part->figure_count; f++)
      has_limit |= part->figures[f].has_limit;
    if (!has_limit)
      nm_find(fleet, &attempt->findings, NM_GRADE_WARN, part, "no limit names its model, %s", part->model);
  }
}

static void review_limits(nm_fleet *fleet, const limit_use *uses) {
  const nm_limits *limits = fleet->criteria->limits;
  for (int l = 0; l < limits->count; l++) {
    const nm_limit *limit = &limits->limit[l];
    if (!uses[l].names_a_device)
      nm_find(fleet, &fleet->findings, NM_GRADE_INCOMPLETE, NULL, "no row matches %s: no device is called '%s'",
              limit->where, limit->device);
    else if (limit->min > 0 && uses[l].least_rate > FAR_ABOVE_FLOOR * limit->min)
      nm_find(fleet, &fleet->findings, NM_GRADE_WARN, NULL,
              "the slowest %s is %.0f times the min of %s: is its unit right?", limit->benchmark,
              uses[l].least_rate / limit->min, limit->where);
  }
}

// The pattern's size follows the free memory, and does not change its rate. A soak runs hotter than a short load, and a
// quick check cooler. Copies over PCIe differ with the places of both GPUs.
static char *like_key(const nm_component *component, const nm_record_row *row, const char *build) {
  const bool is_over_pcie = nm_text_equal(row->path, "pcie");
  return nm_format("%s\t%s\t%s\t%s\t%s\t%s\t%d\t%s\t%d\t%s\t%s\t%s", component->model, row->backend, row->benchmark,
                   row->variant, row->window ? "" : row->size, row->params, row->threads, build, row->window > 1,
                   row->path, is_over_pcie ? nm_component_fact(component, "index") : "", is_over_pcie ? row->peer : "");
}

static void describe_like(nm_fleet *fleet, const nm_group *figures, nm_like *like) {
  like->rates = nm_pool_allocate(&fleet->pool, figures->count, sizeof *like->rates);
  for (int f = 0; f < figures->count; f++) {
    const subject *of = figures->item[f];
    of->figure->like = like;
    like->test = of->figure->row;
    if (of->attempt) {
      like->rates[like->count++] = of->figure->rate;
      like->is_fair = like->is_fair || !excuse(of, true);
    }
  }
  nm_like_summarise(like);
}

// The figures of an earlier attempt are judged by a like, but are no part of it: their subjects have no attempt.
static void sort_figures(nm_fleet *fleet, nm_attempt *attempt, bool is_latest, nm_groups *groups, nm_pool *pool) {
  NM_EACH (const nm_component, part, attempt->components, attempt->component_count) {
    const char *build = nm_pool_format(pool, "%s %s %d", nm_record_lookup(part->record, "commit"),
                                       nm_component_fact(part, "isa"), nm_is_quick_check(part->record));
    subject *subjects = nm_pool_allocate(pool, part->figure_count, sizeof *subjects);
    for (int f = 0; f < part->figure_count; f++) {
      if (!(part->figures[f].rate > 0))
        continue;
      subjects[f] = (subject){fleet, is_latest ? attempt : NULL, part, &part->figures[f]};
      char *key = like_key(part, part->figures[f].row, build);
      if (is_latest || nm_groups_find(groups, "%s", key))
        nm_groups_add(groups, &subjects[f], "%s", key);
      free(key);
    }
  }
}

static void find_likes(nm_fleet *fleet) {
  nm_groups groups = {0};
  nm_pool scratch = {0};
  for (int n = 0; n < fleet->node_count; n++)
    sort_figures(fleet, nm_latest(&fleet->nodes[n]), true, &groups, &scratch);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    for (nm_attempt *attempt = node->attempts; attempt < nm_latest(node); attempt++)
      sort_figures(fleet, attempt, false, &groups, &scratch);
  fleet->likes = nm_pool_allocate(&fleet->pool, groups.count, sizeof *fleet->likes);
  fleet->like_count = groups.count;
  for (int g = 0; g < groups.count; g++) {
    nm_like *like = &fleet->likes[g];
    describe_like(fleet, &groups.group[g], like);
    if (nm_like_lead(like) > 0)
      nm_find(fleet, &fleet->findings, NM_GRADE_WARN, NULL,
              "the best %s of %s is %.1f times the median: most may be slow", like->test->benchmark, like->test->device,
              nm_like_lead(like));
  }
  nm_groups_free(&groups);
  nm_pool_free(&scratch);
}

static void judge_figure(const subject *of, bool is_latest) {
  const nm_figure *figure = of->figure;
  if (figure->first_window && figure->first_window != figure->row)
    judge_against_start(of);
  judge_against_peak(of);
  if (!figure->like)
    return;
  if (!(figure->rate < figure->floor)) // or it has been named already
    judge_against_like(of);
  if (!is_latest)
    return;
  figure->like->floor = fmax(figure->like->floor, figure->floor);
  of->fleet->figure_count++;
  of->fleet->peak_count += !isnan(figure->peak);
  of->fleet->limited_count += figure->has_limit;
  of->fleet->compared_count += figure->like->count >= NM_FEWEST_TO_COMPARE;
}

void nm_judge_speed(nm_fleet *fleet) {
  const nm_limits *limits = fleet->criteria->limits;
  limit_use *uses = nm_pool_allocate(&fleet->pool, limits ? limits->count : 0, sizeof *uses);
  for (int l = 0; limits && l < limits->count; l++)
    uses[l].least_rate = NAN;
  find_likes(fleet);
  NM_EACH (const nm_node, node, fleet->nodes, fleet->node_count)
    for (nm_attempt *attempt = node->attempts; attempt <= nm_latest(node) && attempt->record_count; attempt++) {
      if (attempt->limits)
        judge_against_limits(fleet, attempt, limits && attempt == nm_latest(node) ? uses : NULL);
      NM_EACH (const nm_component, part, attempt->components, attempt->component_count)
        for (int f = 0; f < part->figure_count; f++)
          judge_figure(&(subject){fleet, attempt, part, &part->figures[f]}, attempt == nm_latest(node));
    }
  if (limits)
    review_limits(fleet, uses);
}
