// Inner code is settled first, and then known by a summary. A hazard between what is pending and what a loop or branch
// exposes is so met by one barrier in front of it, not by one on each iteration or in each arm.
#include "tiler/targets/cuda/barriers.h"

typedef NT_LIST(const nt_effect *) effects;

typedef struct summary {
  effects exposed;  // reached from the start with no barrier on the way
  effects pending;  // from which the end is
  bool transparent; // some path through the code has no barrier
} summary;

static effects unite(nt_job *job, effects a, effects b) {
  effects both = {0};
  for (int i = 0; i < a.count + b.count; i++) {
    const nt_effect *effect = i < a.count ? a.at[i] : b.at[i - a.count];
    bool seen = false;
    for (int k = 0; k < both.count && !seen; k++)
      seen = both.at[k] == effect;
    if (!seen)
      NT_PUSH(job, both, effect);
  }
  return both;
}

static const char *hazard_between(nt_job *job, const nt_effect *earlier, const nt_effect *later) {
  // Writes come last in an effect, and a value that is passed on is the most telling reason.
  for (int i = earlier->touches.count - 1; i >= 0; i--)
    for (int k = 0; k < later->touches.count; k++) {
      const nt_touch *a = &earlier->touches.at[i], *b = &later->touches.at[k];
      if ((a->writes || b->writes) && a->begin < b->end && b->begin < a->end)
        return nt_format(job, "%s %s %s after %s %s %s", later->name, b->writes ? "writes" : "reads", b->buffer,
                         earlier->name, a->writes ? "wrote" : "read", a->buffer == b->buffer ? "it" : a->buffer);
    }
  for (int i = 0; i < later->follows.count; i++)
    if (later->follows.at[i] == earlier)
      return nt_format(job, "%s depends on another thread's %s through global memory", later->name, earlier->name);
  return NULL;
}

static const char *hazard(nt_job *job, effects pending, effects exposed) {
  const char *found = NULL;
  for (int i = 0; i < pending.count && !found; i++)
    for (int k = 0; k < exposed.count && !found; k++)
      found = hazard_between(job, pending.at[i], exposed.at[k]);
  return found;
}

static nt_code *barrier(nt_job *job, const char *reason) {
  return NT_NEW(job, nt_code, .kind = NT_CODE_BARRIER, .text = reason);
}

static summary settle(nt_job *job, nt_code *code);

// `entering` is pending at the block's start; it is not part of the summary.
static summary settle_block(nt_job *job, nt_code *block, effects entering) {
  summary whole = {.transparent = true};
  nt_codes settled = {0};
  for (int i = 0; i < block->children.count; i++) {
    const summary next = settle(job, block->children.at[i]);
    const char *reason =
        hazard(job, whole.transparent ? unite(job, whole.pending, entering) : whole.pending, next.exposed);
    if (reason) {
      NT_PUSH(job, settled, barrier(job, reason));
      whole.pending = (effects){0};
      whole.transparent = false;
    }
    NT_PUSH(job, settled, block->children.at[i]);
    if (whole.transparent)
      whole.exposed = unite(job, whole.exposed, next.exposed);
    whole.pending = next.transparent ? unite(job, whole.pending, next.pending) : next.pending;
    whole.transparent &= next.transparent;
  }
  block->children = settled;
  return whole;
}

static summary settle(nt_job *job, nt_code *code) {
  summary whole = {.transparent = code->kind != NT_CODE_BARRIER};
  if (code->effect) {
    NT_PUSH(job, whole.exposed, code->effect);
    whole.pending = whole.exposed;
  } else if (code->kind == NT_CODE_BLOCK) {
    whole = settle_block(job, code, (effects){0});
  } else if (code->kind == NT_CODE_FOR && code->children.count) {
    nt_code *body = code->children.at[0];
    whole = settle(job, body);
    while (hazard(job, whole.pending, whole.exposed))
      whole = settle_block(job, body, whole.pending);
    whole.transparent = true; // it may have no iteration
  } else if (code->kind == NT_CODE_IF) {
    whole.transparent = code->children.count == 1;
    for (int i = 0; i < code->children.count; i++) {
      const summary arm = settle(job, code->children.at[i]);
      whole = (summary){unite(job, whole.exposed, arm.exposed), unite(job, whole.pending, arm.pending),
                        whole.transparent || arm.transparent};
    }
  }
  return whole;
}

static void follow_every_access(nt_job *job, nt_code *code) {
  nt_codes children = {0};
  for (int i = 0; i < code->children.count; i++) {
    nt_code *child = code->children.at[i];
    NT_PUSH(job, children, child);
    if (!child->effect)
      follow_every_access(job, child);
    else if (child->effect->touches.count)
      NT_PUSH(job, children, barrier(job, nt_format(job, "%s touched shared memory", child->effect->name)));
  }
  code->children = children;
}

void nt_place_barriers(nt_job *job, nt_code *body, bool after_every_access) {
  if (after_every_access)
    follow_every_access(job, body);
  settle(job, body);
}
