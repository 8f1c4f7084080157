// How a stencil's statements use their variables: which subscripts run along the grid's axes, and with what periods.
#include "tiler/analysis/dependences.h"
#include "tiler/patterns/stencil/lowering.h"
#include "tiler/read/uses.h"

#include <math.h>

const nt_storage *nt_storage_of(const nt_lowering *lowering, const nt_variable *variable) {
  NT_EACH (const nt_storage, storage, lowering->storage)
    if (storage->variable == variable)
      return storage;
  return NULL;
}

// What one subscript does as a loop advances.
typedef struct motion {
  int level;    // among the outer and long loops
  double slope; // on average; the steepest of its pieces
  int period;   // after so many iterations its divisions repeat
} motion;

static int common_multiple(int a, int b) {
  int multiple = a;
  while (multiple % b && multiple <= NT_MAX_PERIOD)
    multiple += a;
  return multiple;
}

static double coefficient_of(isl_aff *value, enum isl_dim_type type, int position) {
  isl_val *coefficient = isl_aff_get_coefficient_val(value, type, position);
  const double result = isl_val_get_d(coefficient);
  isl_val_free(coefficient);
  return result;
}

// The least number of iterations over which a slope adds up to a whole number.
static int period_of(double slope) {
  int period = 1;
  while (period <= NT_MAX_PERIOD && fabs(slope * period - round(slope * period)) > 1e-9)
    period++;
  return period;
}

static double slope_of(isl_aff *value, motion *m) {
  double slope = coefficient_of(value, isl_dim_in, m->level);
  for (int i = 0; i < isl_aff_dim(value, isl_dim_div); i++) {
    const double factor = coefficient_of(value, isl_dim_div, i);
    if (factor == 0)
      continue;
    isl_aff *quotient = isl_aff_get_div(value, i);
    const double inner = slope_of(quotient, m);
    isl_aff_free(quotient);
    m->period = common_multiple(m->period, period_of(inner));
    slope += factor * inner;
  }
  return slope;
}

static isl_stat add_piece(isl_set *where, isl_aff *value, void *motion_) {
  motion *m = motion_;
  m->slope = fmax(m->slope, fabs(slope_of(value, m)));
  isl_set_free(where);
  isl_aff_free(value);
  return isl_stat_ok;
}

static motion motion_of(nt_job *job, const nt_copy *copy, const nt_access *access, int dimension, int level) {
  isl_pw_aff *subscript = isl_pw_multi_aff_get_pw_aff(access->index, dimension);
  motion m = {.level = level, .period = 1};
  isl_pw_aff_foreach_piece(nt_keep(job, isl_pw_aff_pullback_multi_aff(subscript, isl_multi_aff_copy(copy->counters))),
                           add_piece, &m);
  return m;
}

static isl_stat add_part(isl_basic_set *part, void *motion_) {
  motion *m = motion_;
  for (int i = 0; i < isl_basic_set_dim(part, isl_dim_div); i++) {
    isl_aff *quotient = isl_basic_set_get_div(part, i);
    const int period = period_of(slope_of(quotient, m));
    m->period = common_multiple(m->period, period);
    isl_aff_free(quotient);
  }
  isl_basic_set_free(part);
  return isl_stat_ok;
}

// Of the iterations of a loop at which a copy runs.
static int period_of_domain(nt_job *job, const nt_copy *copy, int level) {
  motion m = {.level = level, .period = 1};
  isl_set_foreach_basic_set(nt_keep(job, isl_set_compute_divs(isl_set_copy(copy->domain))), add_part, &m);
  return m.period;
}

static int loops_of(const nt_copy *copy) {
  return isl_set_dim(copy->domain, isl_dim_set);
}

// Copies of one statement differ only by constants.
static bool is_first_copy(const nt_lowering *lowering, const nt_copy *copy) {
  const nt_copy *first = lowering->unrolling.copies.at;
  while (first->statement != copy->statement)
    first++;
  return first == copy;
}

static void note_access(nt_lowering *lowering, const nt_copy *copy, const nt_access *access) {
  nt_job *job = lowering->job;
  const int outer = lowering->unrolling.outer;
  if (!nt_storage_of(lowering, access->variable))
    NT_PUSH(job, lowering->storage, (nt_storage){.variable = access->variable});
  nt_storage *storage = (nt_storage *)nt_storage_of(lowering, access->variable);
  storage->written |= access->is_write;
  for (int d = 0; d < access->variable->extents.count; d++) {
    storage->scale[d] = 1;
    for (int level = outer; level < loops_of(copy) && !(storage->axes >> d & 1); level++)
      storage->axes |= (unsigned)(motion_of(job, copy, access, d, level).slope > 0) << d;
  }
}

// Whether it is a local whose values stay within one iteration of the long loops around those that write it, and all
// that read it are in those loops.
static bool lives_in_its_loops(const nt_lowering *lowering, const nt_variable *variable, nt_statements users) {
  const nt_unrolling *unrolling = &lowering->unrolling;
  if (!nt_is_local_to(unrolling->scop, unrolling->statements, variable))
    return false;
  NT_EACH (nt_statement *const, writer, users) {
    if ((*writer)->write->variable != variable)
      continue;
    const nt_loops loops = nt_levels_left(unrolling, *writer) | nt_outer_loops(unrolling->outer_level + 1);
    if (loops & ~nt_outer_loops(variable->private_depth))
      return false;
    NT_EACH (nt_statement *const, user, users)
      if (!nt_loops_left_enclose(unrolling, *writer, *user))
        return false;
  }
  return true;
}

// Whether those that set it read nothing that changes, except uniform scalars that came before it.
static bool is_set_from_inputs(const nt_lowering *lowering, const nt_variable *variable, nt_statements users) {
  NT_EACH (nt_statement *const, writer, users)
    for (int a = 0; (*writer)->write->variable == variable && a < (*writer)->accesses.count; a++) {
      const nt_storage *read = nt_storage_of(lowering, (*writer)->accesses.at[a]->variable);
      if (read && read->variable != variable && read->written && read->kind != NT_UNIFORM)
        return false;
    }
  return true;
}

static bool is_record(const nt_lowering *lowering, const nt_storage *storage) {
  const nt_statements users = nt_statements_using(lowering->job, lowering->unrolling.statements, storage->variable);
  if (!lowering->stencil->iterated || !storage->written || !storage->variable->dimensions.count)
    return false;
  NT_EACH (nt_statement *const, user, users)
    if (nt_expr_reads((*user)->value, storage->variable))
      return false;
  const nt_conflicts conflicts = nt_conflicts_among(lowering->stencil->scop, users);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    if ((*conflict)->access[0]->variable == storage->variable &&
        ((*conflict)->apart || (*conflict)->access[0] != (*conflict)->access[1]))
      return false;
  return true;
}

bool nt_makes_record(const nt_lowering *lowering, const nt_statement *statement) {
  const nt_storage *target = nt_storage_of(lowering, statement->write->variable);
  for (int a = 0; target && target->is_record && a < statement->accesses.count; a++) {
    const nt_storage *read = nt_storage_of(lowering, statement->accesses.at[a]->variable);
    if (read->written && (read->kind == NT_GRID || read->kind == NT_POINTWISE))
      return true;
  }
  return false;
}

static nt_storage_kind kind_of(const nt_lowering *lowering, const nt_storage *storage) {
  const nt_variable *variable = storage->variable;
  const nt_statements users = nt_statements_using(lowering->job, lowering->unrolling.statements, variable);
  const int added = variable->extents.count - variable->dimensions.count;
  if (storage->written && !(storage->axes >> added) && lives_in_its_loops(lowering, variable, users)) {
    int fewest = NT_MAX_DEPTH, most = 0;
    NT_EACH (nt_statement *const, user, users) {
      const int loops = __builtin_popcount(nt_levels_left(&lowering->unrolling, *user));
      fewest = loops < fewest ? loops : fewest;
      nt_raise(&most, loops);
    }
    if (most > 0 && fewest == most)
      return NT_POINTWISE;
    if (most > 0 || is_set_from_inputs(lowering, variable, users))
      return NT_UNIFORM;
  }
  return __builtin_popcount(storage->axes) == lowering->stencil->rank && !variable->oversized && !storage->is_record
             ? NT_GRID
             : NT_OTHER;
}

// So many iterations of one of a copy's loops must cover one point of each grid. Returns whether a scale had to grow.
static bool agree_on_scales(nt_lowering *lowering, const nt_copy *copy, int level, int *iterations) {
  bool grown = false;
  NT_EACH (nt_access *const, access, copy->statement->accesses) {
    nt_storage *storage = (nt_storage *)nt_storage_of(lowering, (*access)->variable);
    for (int d = 0; storage->kind == NT_GRID && d < storage->variable->extents.count; d++) {
      if (!(storage->axes >> d & 1))
        continue;
      const motion m = motion_of(lowering->job, copy, *access, d, level);
      const int before = *iterations * storage->scale[d];
      *iterations = common_multiple(*iterations, m.period);
      if (m.slope > 0 && *iterations <= NT_MAX_PERIOD) {
        const int elements = (int)fmax(1, fmin(round(m.slope * *iterations), NT_MAX_PERIOD + 1));
        storage->scale[d] = common_multiple(storage->scale[d], elements);
        *iterations *= storage->scale[d] / elements ? storage->scale[d] / elements : 1;
      }
      if (storage->scale[d] > NT_MAX_PERIOD)
        *iterations = NT_MAX_PERIOD + 1;
      if (*iterations > NT_MAX_PERIOD)
        return false;
      grown |= *iterations * storage->scale[d] != before;
    }
  }
  return grown;
}

static const char *find_scales(nt_lowering *lowering) {
  nt_job *job = lowering->job;
  for (bool grown = true; grown;) {
    grown = false;
    NT_EACH (const nt_copy, copy, lowering->unrolling.copies)
      for (int level = lowering->unrolling.outer; is_first_copy(lowering, copy) && level < loops_of(copy); level++) {
        const nt_storage *const first = lowering->storage.at;
        const size_t bytes = lowering->storage.count * sizeof *first;
        const void *before = nt_duplicate(job, first, bytes);
        int iterations = period_of_domain(job, copy, level);
        while (iterations <= NT_MAX_PERIOD && agree_on_scales(lowering, copy, level, &iterations))
          ;
        if (iterations > NT_MAX_PERIOD) {
          lowering->stencil->culprit = copy->statement;
          return nt_format(job, "%s has strides that do not repeat within %d elements", copy->statement->name,
                           NT_MAX_PERIOD);
        }
        grown |= memcmp(before, first, bytes) != 0;
      }
  }
  return NULL;
}

static int phases_of(const nt_lowering *lowering) {
  int phases = 1;
  NT_EACH (const nt_copy, copy, lowering->unrolling.copies) {
    if (!is_first_copy(lowering, copy) || loops_of(copy) == 1)
      continue;
    phases = common_multiple(phases, period_of_domain(lowering->job, copy, 0));
    NT_EACH (nt_access *const, access, copy->statement->accesses)
      if (nt_storage_of(lowering, (*access)->variable)->kind == NT_GRID)
        for (int d = 0; d < (*access)->variable->extents.count; d++)
          phases = common_multiple(phases, motion_of(lowering->job, copy, *access, d, 0).period);
  }
  return phases;
}

const char *nt_lowering_find_layout(nt_lowering *lowering) {
  nt_stencil *stencil = lowering->stencil;
  NT_EACH (const nt_copy, copy, lowering->unrolling.copies) {
    nt_raise(&stencil->rank, loops_of(copy) - lowering->unrolling.outer);
    if (is_first_copy(lowering, copy))
      NT_EACH (nt_access *const, access, copy->statement->accesses)
        note_access(lowering, copy, *access);
  }
  if (!stencil->rank)
    return "it has no long loop";
  NT_EACH (nt_storage, storage, lowering->storage) {
    storage->is_record = is_record(lowering, storage);
    storage->kind = kind_of(lowering, storage);
  }
  stencil->phases = stencil->iterated ? phases_of(lowering) : 1;
  if (stencil->phases > NT_MAX_PERIOD)
    return nt_format(lowering->job, "its steps do not repeat within %d iterations", NT_MAX_PERIOD);
  return find_scales(lowering);
}
