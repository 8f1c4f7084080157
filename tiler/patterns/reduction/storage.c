// Where a region keeps its values.
//
// What a row has one of is in a register of each of its threads. On the GPU a thread also loads the operands of several
// points before it computes any, so that many loads are in flight; where a row is short enough, those registers keep
// it from one pass to the next. A private temporary is a local variable, or has a buffer for each thread or row at
// work.
#include "tiler/analysis/footprint.h"
#include "tiler/patterns/reduction/writer.h"

#include <string.h>

// In bytes, for one thread.
enum {
  ITEM_BYTES = 192,
  RESIDENT_BYTES = 64,
  BATCH_BYTES = 64,
  SCAN_BYTES = 160 /* of shared memory */
};
enum { MOST_ITEMS = 16, UNROLLED_NODES = 512 };

const nt_register *nt_register_of(const nt_rows_writer *w, const nt_access *access) {
  NT_EACH (const nt_register, r, w->registers)
    if (nt_accesses_hold(r->accesses, access))
      return r;
  return NULL;
}

static const nt_variable *variable_of(const nt_register *r) {
  return r->accesses.at[0]->variable;
}

static const nt_phase *phase_of(const nt_rows_writer *w, const nt_access *access) {
  return nt_phase_of(w->region, access->statement);
}

bool nt_register_is_used_in(const nt_rows_writer *w, const nt_register *r, const nt_phase *pass) {
  NT_EACH (nt_access *const, access, r->accesses)
    if (r->per_item && nt_phase_of(w->region, (*access)->statement) == pass)
      return true;
  return false;
}

// Whether it stands for a running value in an array, which is never read from memory in its pass.
static bool is_replaced(const nt_rows_writer *w, const nt_access *access) {
  const nt_total *total = nt_total_of(phase_of(w, access), access);
  return total && total->in_array && !access->is_write;
}

// All accesses, in the phases from `first` to `last`, to the element of `model`.
static nt_register gather(const nt_rows_writer *w, const nt_access *model, nt_loops levels, const nt_phase *first,
                          const nt_phase *last) {
  nt_register r = {.levels = levels, .per_item = levels != w->region->rows, .in_memory = true};
  for (const nt_phase *phase = first; phase <= last; phase++)
    NT_EACH (nt_statement *const, statement, phase->statements)
      NT_EACH (nt_access *const, access, (*statement)->accesses)
        if ((!r.per_item || (w->region->rows | phase->columns) == levels) && !is_replaced(w, *access) &&
            !nt_register_of(w, *access) && nt_same_element_at(w->job, model, *access, levels))
          NT_PUSH(w->job, r.accesses, *access);
  assert(r.accesses.at); // `model` is among them
  return r;
}

// Whether no other access touches its element while the register has it.
static bool is_alone(const nt_rows_writer *w, const nt_register *r, nt_conflicts conflicts) {
  const nt_phase *first = phase_of(w, r->accesses.at[0]), *last = phase_of(w, r->accesses.at[r->accesses.count - 1]);
  NT_EACH (const nt_conflict *const, conflict, conflicts)
    for (int side = 0; side < 2; side++) {
      const nt_access *other = (*conflict)->access[1 - side];
      const bool meanwhile = !r->per_item || (phase_of(w, other) >= first && phase_of(w, other) <= last);
      if (nt_accesses_hold(r->accesses, (*conflict)->access[side]) && meanwhile &&
          !nt_accesses_hold(r->accesses, other) && !(first == last && r->per_item && is_replaced(w, other)))
        return false;
    }
  return true;
}

static void add_register(nt_rows_writer *w, nt_register r) {
  const nt_variable *variable = variable_of(&r);
  int earlier = 0;
  NT_EACH (const nt_register, other, w->registers)
    earlier += variable_of(other) == variable;
  const char *number = earlier ? nt_format(w->job, "%d", earlier + 1) : "";
  r.in_memory = r.per_item || variable->dimensions.count || !nt_variables_hold(w->region->privates, variable);
  r.name = r.in_memory ? nt_free_name(w->region->scop, nt_format(w->job, "%s_%s%s", variable->name,
                                                                 r.per_item ? "item" : "held", number))
                       : variable->name;
  NT_PUSH(w->job, w->registers, r);
}

// What the row writes once, and what its passes read at every point.
static void find_row_registers(nt_rows_writer *w, nt_conflicts conflicts) {
  const nt_rows *region = w->region;
  const nt_phase *first = region->phases.at, *last = first + region->phases.count - 1;
  NT_EACH (const nt_phase, phase, region->phases)
    NT_EACH (nt_statement *const, statement, phase->statements)
      NT_EACH (nt_access *const, access, (*statement)->accesses) {
        const nt_variable *variable = (*access)->variable;
        const bool is_operand = phase->columns && !(*access)->is_write && w->tuned && !is_replaced(w, *access) &&
                                !nt_statements_write(region->statements, variable) &&
                                !nt_program_holds_by_value(w->program, variable);
        if (nt_register_of(w, *access) || !(is_operand || nt_is_row_value(region, *access)) ||
            !nt_element_at(w->job, *access, region->rows))
          continue;
        const nt_register r = gather(w, *access, region->rows, first, last);
        if (is_alone(w, &r, conflicts))
          add_register(w, r);
      }
}

static void find_item_registers(nt_rows_writer *w, nt_conflicts conflicts, bool may_stay) {
  const nt_rows *region = w->region;
  const nt_phase *last = region->phases.at + region->phases.count - 1;
  NT_EACH (const nt_phase, pass, region->phases)
    NT_EACH (nt_statement *const, statement, pass->statements)
      NT_EACH (nt_access *const, access, (*statement)->accesses) {
        const nt_loops levels = region->rows | pass->columns;
        if (nt_register_of(w, *access) || nt_variables_hold(pass->privates, (*access)->variable) ||
            is_replaced(w, *access) || nt_element_at(w->job, *access, region->rows) ||
            !nt_element_at(w->job, *access, levels))
          continue;
        const bool shared = region->rows && !pass->terms.count &&
                            !nt_statements_write(region->statements, (*access)->variable) &&
                            nt_element_at(w->job, *access, pass->columns);
        nt_register r = gather(w, *access, levels, pass, may_stay && !shared ? last : pass);
        r.shared = shared;
        r.stays = phase_of(w, r.accesses.at[r.accesses.count - 1]) != pass;
        if (r.stays && !is_alone(w, &r, conflicts))
          r = gather(w, *access, levels, pass, pass);
        if (is_alone(w, &r, conflicts))
          add_register(w, r);
      }
}

static int items_within(int budget, int bytes) {
  int items = 1;
  while (items < MOST_ITEMS && 2 * items * bytes <= budget)
    items *= 2;
  return items;
}

// Of the items that a pass loads; or of those that a resident row keeps after it.
static int item_bytes(const nt_rows_writer *w, const nt_phase *pass, bool kept) {
  int bytes = 0;
  NT_EACH (const nt_register, r, w->registers)
    if (r->per_item && !r->shared &&
        (kept ? phase_of(w, r->accesses.at[0]) <= pass && phase_of(w, r->accesses.at[r->accesses.count - 1]) > pass
              : nt_register_is_used_in(w, r, pass) && (r->stays || !r->accesses.at[0]->is_write)))
      bytes += variable_of(r)->type->bytes;
  return bytes;
}

static bool has_point_buffer(const nt_rows_writer *w) {
  NT_EACH (nt_variable *const, shape, w->shapes)
    if (nt_needs_buffer(w, *shape) && nt_is_of_a_point(w, *shape))
      return true;
  return false;
}

// The compiler computes a named value once, however often it is used.
static int own_nodes(const nt_expr *expr) {
  enum { NAMED_VALUE_NODES = 4 };
  int nodes = expr->is_named ? NAMED_VALUE_NODES : 1;
  for (int i = 0; i < expr->operands.count && !expr->is_named; i++)
    nodes += own_nodes(expr->operands.at[i]);
  return nodes;
}

static int size_of(const nt_phase *pass) {
  int nodes = 0;
  NT_EACH (nt_statement *const, statement, pass->statements)
    nodes += pass->columns ? own_nodes((*statement)->value) : 0;
  return nodes;
}

// A point with loops of its own has enough in flight as it is.
static void choose_items(nt_rows_writer *w, nt_conflicts conflicts) {
  const nt_rows *region = w->region;
  nt_loops columns = 0;
  bool flat = true;
  NT_EACH (const nt_phase, pass, region->phases) {
    columns |= pass->columns;
    flat &= nt_is_flat(region, pass);
  }
  if (!flat)
    return;
  int scanned = 0;
  NT_EACH (const nt_total *const, total, w->totals)
    scanned +=
        nt_total_scans(*total) ? nt_common_type((*total)->element->variable->type, nt_type_named("int"))->bytes : 0;
  find_item_registers(w, conflicts, __builtin_popcount(columns) == 1 && !has_point_buffer(w) && !scanned);
  int used = 0, kept = 0;
  NT_EACH (const nt_phase, pass, region->phases) {
    nt_raise(&used, item_bytes(w, pass, false));
    nt_raise(&used, size_of(pass) * ITEM_BYTES / UNROLLED_NODES);
    nt_raise(&kept, item_bytes(w, pass, true));
  }
  w->items = items_within(ITEM_BYTES, used);
  while (w->items > 1 && (w->items + 1) * scanned > SCAN_BYTES)
    w->items /= 2;
  int shared = 0;
  NT_EACH (const nt_register, r, w->registers)
    shared += r->shared ? variable_of(r)->type->bytes : 0;
  w->batch = items_within(BATCH_BYTES, shared);
  w->resident_items = kept ? items_within(RESIDENT_BYTES, kept) : 0;
}

// Whether all its accesses in the pass name one element for the point.
static bool is_one_element(const nt_rows_writer *w, const nt_phase *pass, const nt_variable *variable) {
  const nt_access *first = NULL;
  NT_EACH (nt_statement *const, statement, pass->statements)
    NT_EACH (nt_access *const, access, (*statement)->accesses)
      if ((*access)->variable == variable) {
        first = first ? first : *access;
        if (!nt_same_element_at(w->job, first, *access, w->region->rows | pass->columns))
          return false;
      }
  return true;
}

static void add_shape(nt_rows_writer *w, const nt_variable *variable, int rank) {
  nt_variable *shape = nt_duplicate(w->job, variable, sizeof *variable);
  shape->extents.at = rank ? variable->extents.at + variable->extents.count - rank : NULL;
  shape->extents.count = rank;
  NT_PUSH(w->job, w->shapes, shape);
}

const nt_variable *nt_shape_of(const nt_rows_writer *w, const nt_variable *variable) {
  NT_EACH (nt_variable *const, shape, w->shapes)
    if ((*shape)->name == variable->name)
      return *shape;
  return NULL;
}

void nt_assign_storage(nt_rows_writer *w) {
  const nt_rows *region = w->region;
  const nt_conflicts conflicts = nt_conflicts_among(region->scop, region->statements);
  NT_EACH (const nt_phase, pass, region->phases)
    NT_EACH (nt_variable *const, temporary, pass->privates)
      add_shape(w, *temporary, is_one_element(w, pass, *temporary) ? 0 : (*temporary)->dimensions.count);
  find_row_registers(w, conflicts);
  NT_EACH (nt_variable *const, temporary, region->privates)
    if (!nt_shape_of(w, *temporary))
      add_shape(w, *temporary, (*temporary)->dimensions.count);
  w->items = 1;
  if (w->on_gpu && w->tuned)
    choose_items(w, conflicts);
}

const char *nt_memory_text(const nt_rows_writer *w, const nt_access *access, nt_loops levels, isl_set *known) {
  nt_job *job = w->job;
  const nt_variable *shape = nt_shape_of(w, access->variable);
  if (!shape && nt_program_holds_by_value(w->program, access->variable))
    return nt_format(job, "%s%s", nt_statements_write(w->region->statements, access->variable) ? "*" : "",
                     access->variable->name);
  isl_map *function = isl_map_copy(nt_element_at(job, access, levels));
  isl_multi_id *names = nt_counter_names(w->job, w->name, isl_space_domain(isl_map_get_space(function)), levels);
  isl_pw_multi_aff *point = nt_keep(job, isl_pw_multi_aff_from_set(isl_map_bind_domain(function, names)));
  return nt_text_of_last_subscripts(job, shape ? shape : access->variable, point, known);
}

static isl_set *points_of_access(const nt_rows_writer *w, const nt_access *access, nt_loops levels) {
  isl_set *instances = nt_keep(w->job, isl_map_domain(isl_map_copy(access->relation)));
  return isl_set_copy(nt_named_points(w, nt_project_on(w->job, instances, levels), levels));
}

static const char *register_text(nt_job *job, const nt_register *r) {
  return r->per_item ? nt_format(job, "%s[nm_item]", r->name) : r->name;
}

// A read needs no load where a statement before it has set the register.
static nt_code *move(const nt_rows_writer *w, const nt_register *r, const nt_phase *first, const nt_phase *last,
                     isl_set *known, bool stores) {
  nt_job *job = w->job;
  isl_set *moved = isl_set_empty(isl_space_params_alloc(job->isl, 0)), *set = isl_set_copy(moved);
  NT_EACH (nt_access *const, access, r->accesses) {
    const nt_phase *phase = phase_of(w, *access);
    if (phase < first || phase > last)
      continue;
    if (stores == (*access)->is_write)
      moved = isl_set_union(moved, isl_set_subtract(points_of_access(w, *access, r->levels), isl_set_copy(set)));
    else if (!stores && nt_outer_loops((*access)->statement->depth) == r->levels)
      set = isl_set_union(set, points_of_access(w, *access, r->levels));
  }
  isl_set_free(set);
  nt_keep(job, moved);
  if (!r->in_memory || isl_set_is_empty(moved) == isl_bool_true)
    return nt_code_block(job, false);
  const char *memory = nt_memory_text(w, r->accesses.at[0], r->levels, known), *own = register_text(job, r);
  nt_code *line = nt_code_line(job, nt_format(job, "%s = %s;", stores ? memory : own, stores ? own : memory));
  return nt_code_if(job, nt_text_of_condition(job, moved, known), line, NULL);
}

nt_code *nt_load_register(const nt_rows_writer *w, const nt_register *r, const nt_phase *first, const nt_phase *last,
                          isl_set *known) {
  return move(w, r, first, last, known, false);
}

nt_code *nt_store_register(const nt_rows_writer *w, const nt_register *r, const nt_phase *first, const nt_phase *last,
                           isl_set *known) {
  return move(w, r, first, last, known, true);
}

bool nt_is_of_a_point(const nt_rows_writer *w, const nt_variable *shape) {
  NT_EACH (const nt_phase, pass, w->region->phases)
    NT_EACH (nt_variable *const, temporary, pass->privates)
      if ((*temporary)->name == shape->name)
        return true;
  return false;
}

// A row's threads share its arrays.
bool nt_needs_buffer(const nt_rows_writer *w, const nt_variable *shape) {
  return shape->extents.count && (!nt_is_of_a_point(w, shape) || !nt_stack_elements(shape));
}

const char *nt_buffer_name(const nt_rows_writer *w, const nt_variable *shape) {
  return nt_free_name(w->region->scop, nt_format(w->job, "%s_buffers", shape->name));
}

nt_code *nt_with_privates(const nt_rows_writer *w, nt_variables temporaries, const char *slot, nt_code *code) {
  nt_job *job = w->job;
  nt_code *block = nt_code_block(job, false);
  NT_EACH (nt_variable *const, temporary, temporaries) {
    const nt_variable *shape = nt_shape_of(w, *temporary);
    const char *type = shape->type->name;
    if (!nt_code_mentions(code, shape->name))
      continue;
    if (nt_needs_buffer(w, shape) && w->on_gpu && nt_is_of_a_point(w, shape))
      NT_ADD_LINE(job, block, "const nm_interleaved<%s> %s = {%s + %s};", type, shape->name, nt_buffer_name(w, shape),
                  slot);
    else if (nt_needs_buffer(w, shape))
      NT_ADD_LINE(job, block, "%s *const %s = %s + %s * %s;", type, shape->name, nt_buffer_name(w, shape), slot,
                  nt_text_operand(job, nt_text_of_length(job, shape)));
    else if (shape->extents.count)
      NT_ADD_LINE(job, block, "%s %s[%ld];", type, shape->name, nt_stack_elements(shape));
    else
      NT_ADD_LINE(job, block, "%s %s = 0;", type, shape->name);
  }
  nt_code_add(job, block, code);
  return block;
}
