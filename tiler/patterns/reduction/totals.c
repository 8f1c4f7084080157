// The text of totals. A thread runs the source's own updates on its part of a total, which starts at the identity.
#include "tiler/patterns/reduction/writer.h"

int nt_total_number(const nt_rows_writer *w, const nt_total *total) {
  int number = 0;
  while (w->totals.at[number] != total)
    number++;
  return number;
}

static const char *named(const nt_rows_writer *w, const nt_total *total, const char *role) {
  const nt_variable *variable = total->element->variable;
  int earlier = 0;
  for (int t = 0; w->totals.at[t] != total; t++)
    earlier += w->totals.at[t]->element->variable == variable;
  return nt_free_name(w->region->scop, nt_format(w->job, "%s_%s%s", variable->name, role,
                                                 earlier ? nt_format(w->job, "%d", earlier + 1) : ""));
}

const char *nt_part_name(const nt_rows_writer *w, const nt_total *total) {
  return named(w, total, w->in_lane ? "lane" : "part");
}

const char *nt_running_name(const nt_rows_writer *w, const nt_total *total) {
  return named(w, total, "running");
}

// A part of an integer sum may overflow where the source's running value does not, so it wraps.
static const nt_type *part_type(const nt_total *total) {
  const nt_type *type = total->element->variable->type;
  const bool wraps = !type->floating && (total->op == NT_SUM || total->op == NT_PRODUCT);
  return wraps ? nt_type_named(type->bytes > 4 ? "unsigned long" : "unsigned") : nt_common_type(type, type);
}

const char *nt_part_type(const nt_total *total) {
  return part_type(total)->name;
}

const char *nt_identity_text(nt_job *job, const nt_total *total) {
  const nt_type *type = part_type(total);
  const char *limits = type->bytes > 4 ? "INT64" : "INT32";
  switch (total->op) {
  case NT_SUM:
    return !type->floating ? "0" : type->bytes > 4 ? "-0.0" : "-0.0f";
  case NT_PRODUCT:
    return "1";
  case NT_MINIMUM:
    return type->floating ? "INFINITY" : nt_format(job, "%s%s_MAX", type->is_unsigned ? "U" : "", limits);
  case NT_MAXIMUM:
    return type->floating ? "-INFINITY" : type->is_unsigned ? "0" : nt_format(job, "%s_MIN", limits);
  default:
    return total->op == NT_AND ? nt_format(job, "~(%s)0", type->name) : "0";
  }
}

const char *nt_joined_parts_text(nt_job *job, const nt_total *total, const char *part, const char *other) {
  static const char symbols[] = {[NT_SUM] = '+', [NT_PRODUCT] = '*', [NT_MINIMUM] = '<', [NT_MAXIMUM] = '>',
                                 [NT_AND] = '&', [NT_OR] = '|',      [NT_XOR] = '^'};
  if (total->op == NT_MINIMUM || total->op == NT_MAXIMUM)
    return nt_format(job, "%s %c %s ? %s : %s", other, symbols[total->op], part, other, part);
  return nt_format(job, "%s %c %s", part, symbols[total->op], other);
}

// A part that no term has changed leaves even a NaN as it is.
const char *nt_combined_text(nt_job *job, const nt_total *total, const char *running, const char *part) {
  const nt_type *type = total->element->variable->type;
  const char *text = nt_joined_parts_text(job, total, running, part);
  if (total->replaces_nan)
    text = nt_format(job, "%s == %s ? %s : fm%s%s(%s, %s)", part, nt_identity_text(job, total), running,
                     total->op == NT_MINIMUM ? "in" : "ax", type->bytes > 4 ? "" : "f", running, part);
  return part_type(total) == type ? text : nt_format(job, "(%s)(%s)", type->name, text);
}

const char *nt_total_text(const nt_rows_writer *w, const nt_total *total) {
  return total->in_array ? named(w, total, "start") : nt_register_of(w, total->element)->name;
}

bool nt_total_is_used(const nt_rows_writer *w, const nt_phase *pass, const nt_total *total) {
  const nt_register *r = total->in_array ? NULL : nt_register_of(w, total->element);
  return r && (r->in_memory || nt_phase_of(w->region, r->accesses.at[r->accesses.count - 1]->statement) != pass);
}

const char *nt_reduction_clause(nt_job *job, const nt_total *total, const char *part) {
  static const char *const symbols[] = {[NT_SUM] = "+", [NT_PRODUCT] = "*", [NT_MINIMUM] = "min", [NT_MAXIMUM] = "max",
                                        [NT_AND] = "&", [NT_OR] = "|",      [NT_XOR] = "^"};
  return nt_format(job, " reduction(%s : %s)", symbols[total->op], part);
}
