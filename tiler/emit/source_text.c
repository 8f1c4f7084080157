// Text from the scop's expressions and arrays.
#include "tiler/emit/math.h"
#include "tiler/emit/serial.h"
#include "tiler/emit/text.h"

#include <ctype.h>

enum { CHOICE_PRECEDENCE = 0, UNARY_PRECEDENCE = 11, LEAF_PRECEDENCE = 12 };

const char *nt_text_operand(nt_job *job, const char *text) {
  return strpbrk(text, " -") ? nt_format(job, "(%s)", text) : text;
}

const char *nt_text_of_extent(nt_job *job, const nt_variable *array, int dimension) {
  return nt_text_of_value(job, array->extents.at[dimension], NULL);
}

const char *nt_text_of_length(nt_job *job, const nt_variable *array) {
  const char *length = "1";
  for (int d = 0; d < array->extents.count; d++) {
    const char *extent = nt_text_of_extent(job, array, d);
    length = d ? nt_format(job, "nm_times(%s, %s)", length, extent) : extent;
  }
  return length;
}

// Without the dimensions that only a temporary's copies have.
static nt_variable as_declared(const nt_variable *array) {
  nt_variable declared = *array;
  const int copies = array->extents.count - array->dimensions.count;
  declared.extents.at = copies ? array->extents.at + copies : array->extents.at;
  declared.extents.count -= copies;
  return declared;
}

const char *nt_text_of_declared_length(nt_job *job, const nt_variable *array) {
  const nt_variable declared = as_declared(array);
  return array->is_flat ? nt_text_of_value(job, array->length, NULL) : nt_text_of_length(job, &declared);
}

const char *nt_text_of_flat(nt_job *job, const nt_variable *array, nt_texts subscripts) {
  const char *offset = subscripts.count ? subscripts.at[0] : "0";
  for (int d = 1; d < subscripts.count; d++) {
    const char *extent = nt_text_operand(job, nt_text_of_extent(job, array, d)), *subscript = subscripts.at[d];
    // Two constants would be multiplied as int.
    const bool narrow = isdigit((unsigned char)extent[0]) && isdigit((unsigned char)offset[0]);
    offset = nt_format(job, "%s * %s%s + %s", nt_text_operand(job, offset), extent, narrow ? "L" : "",
                       strchr(subscript, '?') || subscript[0] == '-' ? nt_text_operand(job, subscript) : subscript);
  }
  return offset;
}

const char *nt_text_of_element(nt_job *job, const nt_variable *array, nt_texts subscripts) {
  return nt_format(job, "%s[%s]", array->name, nt_text_of_flat(job, array, subscripts));
}

const char *nt_text_of_reference(nt_job *job, const nt_expr *reference, const nt_leaves *leaves) {
  const nt_variable declared = as_declared(reference->variable);
  nt_texts subscripts = {0};
  NT_EACH (nt_expr *const, subscript, reference->operands) {
    const bool stands_alone = reference->operands.count == 1;
    const nt_expr *wide = stands_alone ? *subscript : nt_expr_convert(job, *subscript, nt_type_named("long"));
    const char *text = nt_text_of_expr(job, wide, leaves);
    NT_PUSH(job, subscripts, stands_alone ? text : nt_text_operand(job, text));
  }
  return nt_text_of_flat(job, &declared, subscripts);
}

// Sizes and counters are wider than the source declares them, which would change the type of an expression.
static bool needs_cast(const nt_expr *expr) {
  const bool widened = (expr->kind == NT_COUNTER && !expr->variable->is_inner) ||
                       (expr->kind == NT_VARIABLE && expr->variable->role == NT_SIZE);
  return widened && expr->type != nt_type_named("long");
}

static int precedence_of(const nt_expr *expr) {
  if (expr->kind == NT_BINARY)
    return nt_precedence(expr->text);
  if (expr->kind == NT_UNARY || expr->kind == NT_CAST || needs_cast(expr))
    return UNARY_PRECEDENCE;
  return expr->kind == NT_CHOICE ? CHOICE_PRECEDENCE : LEAF_PRECEDENCE;
}

// One stream takes the whole expression: a text for each part would grow with the square of a long sum's length.
typedef struct printer {
  nt_job *job;
  const nt_leaves *leaves;
  FILE *out;
} printer;

static void print_expr(const printer *to, const nt_expr *expr);

static void print_operand(const printer *to, const char *before, const nt_expr *operand, int weakest) {
  const bool enclosed = precedence_of(operand) < weakest;
  fprintf(to->out, "%s%s", before, enclosed ? "(" : "");
  print_expr(to, operand);
  fputs(enclosed ? ")" : "", to->out);
}

static void print_binary(const printer *to, const nt_expr *expr) {
  const int own = nt_precedence(expr->text);
  // Compilers warn of most mixtures of weak operators that rely on precedence.
  const bool arithmetic = own >= nt_precedence("+");
  const int clear = nt_is_one_of(expr->text, "&& ||")         ? nt_precedence("==")
                    : nt_is_one_of(expr->text, "& | ^ << >>") ? nt_precedence("*")
                                                              : nt_precedence("+");
  print_operand(to, "", expr->operands.at[0], arithmetic ? own : clear);
  fprintf(to->out, " %s", expr->text);
  print_operand(to, " ", expr->operands.at[1], arithmetic ? own + 1 : clear);
}

static void print_name(const printer *to, const nt_expr *expr) {
  const char *text = expr->kind == NT_VARIABLE || expr->variable->is_inner
                         ? expr->variable->name
                         : nt_text_operand(to->job, to->leaves->counter(to->leaves, expr->level));
  if (needs_cast(expr) || isdigit((unsigned char)text[0]))
    fprintf(to->out, "(%s)", expr->type->name);
  fputs(text, to->out);
  // Only an expression as parsed, or an irregular statement's own array, has subscripts here.
  if (expr->operands.count)
    fprintf(to->out, "[%s]", nt_text_of_reference(to->job, expr, to->leaves));
}

// The leaves give the first element of a temporary's copy for an irregular access.
static void print_access(const printer *to, const nt_expr *expr) {
  const nt_access *access = expr->access;
  if (!access->is_irregular) {
    fputs(to->leaves->access(to->leaves, access), to->out);
    return;
  }
  const bool has_copies = access->variable->extents.count > access->variable->dimensions.count;
  fprintf(to->out, "%s[%s]",
          has_copies ? nt_format(to->job, "(&%s)", to->leaves->access(to->leaves, access)) : access->variable->name,
          nt_text_of_reference(to->job, expr, to->leaves));
}

static void print_expr(const printer *to, const nt_expr *expr) {
  expr = nt_tuned_form(to->job, expr);
  switch (expr->kind) {
  case NT_NUMBER:
    fputs(expr->text, to->out);
    break;
  case NT_VARIABLE:
  case NT_COUNTER:
    print_name(to, expr);
    break;
  case NT_ACCESS:
    print_access(to, expr);
    break;
  case NT_UNARY:
    print_operand(to, expr->text, expr->operands.at[0], LEAF_PRECEDENCE);
    break;
  case NT_CAST:
    fprintf(to->out, "(%s)", expr->type->name);
    print_operand(to, "", expr->operands.at[0], UNARY_PRECEDENCE);
    break;
  case NT_BINARY:
    print_binary(to, expr);
    break;
  case NT_CHOICE:
    print_operand(to, "", expr->operands.at[0], CHOICE_PRECEDENCE + 1);
    print_operand(to, " ? ", expr->operands.at[1], CHOICE_PRECEDENCE + 1);
    print_operand(to, " : ", expr->operands.at[2], CHOICE_PRECEDENCE + 1);
    break;
  default:
    fprintf(to->out, "%s(", expr->text);
    for (int i = 0; i < expr->operands.count; i++)
      print_operand(to, i ? ", " : "", expr->operands.at[i], CHOICE_PRECEDENCE);
    fputc(')', to->out);
  }
}

const char *nt_text_of_expr(nt_job *job, const nt_expr *expr, const nt_leaves *leaves) {
  nt_writer text;
  print_expr(&(printer){job, leaves, nt_writer_open(&text)}, expr);
  return nt_writer_close(job, &text);
}

static nt_code *code_of_nested(nt_job *job, const nt_expr *nested, const nt_leaves *leaves) {
  nt_texts texts = {0};
  nt_codes parts = {0};
  NT_EACH (nt_expr *const, operand, nested->operands)
    if ((*operand)->kind == NT_NESTED)
      NT_PUSH(job, parts, code_of_nested(job, *operand, leaves));
    else
      NT_PUSH(job, texts, nt_text_of_expr(job, *operand, leaves));
  if (nested->variable)
    return nt_code_local(job, nested->variable, false);
  if (texts.count == 1 && parts.count)
    return nt_code_if(job, texts.at[0], parts.at[0], parts.count > 1 ? parts.at[1] : NULL);
  if (texts.count == 2)
    return nt_code_line(job, nt_format(job, "%s = %s;", texts.at[0], texts.at[1]));
  if (texts.count == 4 && parts.count) {
    const char *head = nt_format(job, "%s %s = %s; %s; %s = %s", nested->operands.at[0]->type->name, texts.at[0],
                                 texts.at[1], texts.at[2], texts.at[0], texts.at[3]);
    return nt_code_for(job, (nt_code){.text = head}, parts.at[0]);
  }
  nt_code *block = nt_code_block(job, false);
  NT_EACH (nt_code *const, part, parts)
    nt_code_add(job, block, *part);
  return block;
}

const char *nt_text_of_statement(nt_job *job, const nt_statement *statement, const nt_leaves *leaves) {
  const nt_expr *value = statement->value;
  if (value->kind == NT_NESTED)
    return nt_format(job, "{\n%s}", nt_code_text(job, code_of_nested(job, value, leaves)));
  return nt_format(job, "%s %s= %s;", leaves->access(leaves, statement->write), statement->compound ? value->text : "",
                   nt_text_of_expr(job, statement->compound ? value->operands.at[1] : value, leaves));
}

const char *nt_text_quoted(nt_job *job, const char *text) {
  char *quoted = nt_allocate(job, 4 * strlen(text) + 2), *end = stpcpy(quoted, "\"");
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    end += sprintf(end, *c < ' ' || *c > '~' || strchr("\"\\?", *c) ? "\\%03o" : "%c", *c);
  *end = '"';
  return quoted;
}

const char *nt_text_times(nt_job *job, const char *a, const char *b) {
  return strcmp(a, "1") == 0 ? b : strcmp(b, "1") == 0 ? a : nt_format(job, "nm_times(%s, %s)", a, b);
}

const char *nt_statement_names(nt_job *job, nt_statements statements) {
  nt_texts names = {0};
  NT_EACH (nt_statement *const, statement, statements)
    NT_PUSH(job, names, (*statement)->name);
  return nt_join(job, names, ", ");
}

const char *nt_text_of_parameter_bytes(const nt_scop *scop) {
  nt_texts bytes = {0};
  for (int i = 0; i < scop->function.parameter_count; i++) {
    const nt_variable *array = scop->function.variables.at[i];
    if (array->role == NT_ARRAY)
      NT_PUSH(scop->job, bytes,
              nt_format(scop->job, "nm_times(%s, %d)", nt_text_of_length(scop->job, array), array->type->bytes));
  }
  return bytes.count ? nt_join(scop->job, bytes, " + ") : "0";
}
