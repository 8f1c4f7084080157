// Gives every group of mutually dependent statements its own loops, in the order of the dependences. A statement that
// is a group by itself and a contraction becomes a call of the runtime; `tiled` takes the rest.
#include "tiler/patterns/contraction/schedule.h"

#include "tiler/analysis/dependences.h"
#include "tiler/patterns/contraction/contraction.h"

typedef struct step {
  nt_statements statements; // none once a contraction has taken them over
  nt_contraction *contraction;
} step;

// A statement that touches only the result's array may be put off past any that do not touch it.
static void absorb_start(step *first, step *product) {
  const nt_contraction *c = product->contraction;
  step *before = product;
  while (before > first)
    if (nt_statements_using(c->job, (--before)->statements, c->statement->write->variable).count) {
      if (before->statements.count == 1 && nt_contraction_absorb(product->contraction, before->statements.at[0]))
        before->statements.count = 0;
      return;
    }
}

static const char *match_step(const nt_scop *scop, step *s) {
  nt_contraction found;
  const char *objection = s->statements.count > 1 ? "is in a cycle of dependences with another"
                                                  : nt_contraction_match(scop, s->statements.at[0], &found);
  s->contraction = objection ? NULL : nt_duplicate(scop->job, &found, sizeof found);
  return objection;
}

// In the source's order, as nt_write_classic expects them.
static void write_others(nt_program *program, const step *first, const step *end) {
  nt_statements others = {0};
  for (int s = 0; s < program->scop->statements.count; s++)
    for (const step *other = first; other < end; other++)
      if (nt_statements_find(other->statements, program->scop->statements.at[s]) >= 0)
        NT_PUSH(program->job, others, program->scop->statements.at[s]);
  if (others.count)
    nt_write_classic(program, others);
}

static void write_steps(nt_program *program, const step *first, const step *end) {
  nt_job *job = program->job;
  const char *work_bytes = NULL;
  for (const step *s = first; s < end; s++)
    if (s->contraction) {
      write_others(program, first, s);
      const char *own = nt_contraction_write(program, s->contraction);
      work_bytes = work_bytes ? nt_format(job, "nm_max(%s, %s)", work_bytes, own) : own;
      first = s + 1;
    }
  write_others(program, first, end);
  NT_PUSH(job, program->headers, program->options.target == NT_CUDA ? "contraction/cuda.cuh" : "contraction/openmp.h");
  NT_PUSH(job, program->scratch, (nt_scratch){"nm_work", "char", work_bytes});
}

static const char *write_contractions(nt_program *program) {
  nt_job *job = program->job;
  const nt_scop *scop = program->scop;
  const nt_components components = nt_find_components(job, scop->statements, scop->dependences);
  step *steps = nt_allocate(job, (components.count + 1) * sizeof *steps);
  const char *reason = "there is no nest of three loops";
  bool any = false;
  for (int i = 0, deepest_declined = 0; i < components.count; i++) {
    steps[i].statements = components.at[i];
    const nt_statement *deepest = nt_deepest_statements(job, components.at[i]).at[0];
    if (deepest->depth < 3)
      continue;
    const char *objection = match_step(scop, &steps[i]);
    if (!objection) {
      absorb_start(steps, &steps[i]);
      any = true;
    } else if (deepest->depth > deepest_declined) {
      reason = nt_format(job, "%s %s", deepest->name, objection);
      deepest_declined = deepest->depth;
    }
  }
  if (any)
    write_steps(program, steps, steps + components.count);
  return any ? NULL : reason;
}

const nt_tuned_schedule nt_contraction_schedule = {"contraction", write_contractions};
