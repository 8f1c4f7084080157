// The function that holds the scop, as it was written.
#pragma once

#include "tiler/read/names.h"
#include "tiler/read/tokens.h"

typedef struct nt_type {
  const char *name;
  int bytes;
  bool floating, is_unsigned;
} nt_type;

typedef enum {
  NT_SIZE,      // an integer parameter that a bound, subscript or dimension uses
  NT_SCALAR,    // any other scalar parameter
  NT_ARRAY,     // an array parameter
  NT_INVARIANT, // a local scalar computed once, from the scalars above and earlier invariants
  NT_TEMPORARY, // any other local scalar or array
} nt_role;

typedef struct nt_expr nt_expr;
typedef NT_LIST(nt_expr *) nt_exprs;

// How the code around a scop reaches a parameter.
typedef struct nt_origin {
  const char *spelling; // such as `grid->rows`; NULL for the value that the function returns
  bool is_scalar;       // the parameter is an array of one element, which stands for a scalar that lives on
  bool is_exposed;      // a pointer may lead to this scalar
  bool is_global, is_static;
  bool holds_address;          // it is declared as a pointer
  bool is_struct, has_structs; // itself; or itself or its elements
} nt_origin;

// A size that is computed from two others, such as n * m.
typedef struct nt_derivation {
  const char *symbol;
  isl_pw_aff *left, *right;
} nt_derivation;

typedef struct nt_variable {
  const char *source_name;
  const char *legal_name; // for generated code
  const char *name;       // the same, made unique
  const nt_type *type;
  nt_role role;
  nt_position position;
  bool is_const, is_counter;
  nt_exprs dimensions;
  nt_exprs declared; // the same, as the source has them
  int assignments;
  int first_read, last_read; // in the order of nt_syntax.end; 0: never
  int declared_depth;        // the loops around its declaration
  bool is_pointer;           // its first dimension is NULL, and that extent is what the accesses need
  bool is_restrict;          // nothing else reaches what the loops reach through it
  nt_origin origin;          // of a parameter

  // Set when the scop is built.
  const nt_expr *definition;       // of an invariant; or, as parsed, of a scalar that only names an expression
  NT_LIST(isl_pw_aff *) extents;   // in the sizes, outermost first; their number is the rank
  int private_depth;               // of a temporary: no value passes between iterations of this many outer loops
  isl_pw_aff *length;              // as declared, of an array that has been delinearised; NULL for any other
  bool is_flat;                    // it is delinearised: the source gives it one subscript, and its dimensions are NULL
  bool is_gathered;                // some subscript of it is not affine, so a pointer may reach beyond its extent
  bool is_inner;                   // it lives within one irregular statement (irregular.h), as a variable of C
  const nt_derivation *derivation; // of a size that is no parameter
  bool oversized;                  // of a temporary: a copy for each iteration would outgrow the function's own arrays
} nt_variable;

typedef NT_LIST(nt_variable *) nt_variables;

typedef enum {
  NT_NUMBER,   // text
  NT_VARIABLE, // variable. As parsed, its operands are subscripts; in a scop, it is a size, scalar or invariant
  NT_COUNTER,  // in a scop: the counter of the statement's loop number `level`
  NT_ACCESS,   // in a scop: access
  NT_UNARY,    // text is the operator
  NT_BINARY,   // text is the operator
  NT_CHOICE,   // ?:
  NT_CAST,     // to its type
  NT_CALL,     // text is a function of math.h; the operands have the types that it takes
  NT_NESTED,   // only in an irregular statement: code, as irregular.h describes it
} nt_expr_kind;

struct nt_expr {
  nt_expr_kind kind;
  const nt_type *type;
  nt_position position;
  const char *text;
  nt_exprs operands;
  nt_variable *variable;
  struct nt_access *access;
  int level;
  bool is_named; // it repeats a value that the source computes elsewhere, such as an nt_named_value
  int size;      // in nodes
};

// The parser leaves no NT_JUMP, which is a `continue` or a `return`.
typedef enum { NT_BLOCK, NT_ASSIGNMENT, NT_FOR, NT_IF, NT_JUMP } nt_syntax_kind;

typedef struct nt_syntax {
  nt_syntax_kind kind;
  nt_position position;
  int end;                              // numbers the code in order, and exceeds all reads in it
  nt_expr *target;                      // what is assigned, or the loop's counter
  nt_expr *value;                       // what it is given, or starts from; `x += y` has the value `x + y`
  bool compound;                        // it was written `x += y`
  nt_expr *condition;                   // of a loop or an if
  nt_expr *next;                        // the counter's value on the next iteration
  nt_variable *left_in;                 // the variable that keeps the counter's last value, or NULL
  NT_LIST(struct nt_syntax *) children; // a block's statements; a loop's body; the arms of an if
} nt_syntax;

// A pointer of the code around a scop, which the loops leave at `arrays[phase]`.
typedef struct nt_swapped {
  const char *spelling;
  const nt_expr *phase; // in the parameters
  nt_variables arrays;
} nt_swapped;

// A whole function, or the statements of one scop with the variables that they use as parameters. Calls are inlined,
// pointers resolved to arrays, and jumps turned into branches, all without any assumption about the run.
typedef struct nt_function {
  const char *name;
  nt_variables variables; // the parameters come first
  int parameter_count;
  nt_syntax *body;
  bool is_whole;
  int declared_count;  // of a whole function: the parameters in its signature. Globals and the result follow them
  nt_variable *result; // the array of one element that receives what it returns, or NULL

  nt_variables derived; // the sizes that another scop of it has derived

  // Of a scop alone.
  nt_variables counters;       // those that live on, and that only nt_syntax.left_in names
  NT_LIST(nt_swapped) swapped; // those that live on
  nt_texts premises;           // conditions, in the words of the code around it, on which it was read
} nt_function;

// The type of a name such as "unsigned long", or NULL.
const nt_type *nt_type_named(const char *name);

// The result of C's usual arithmetic conversions.
const nt_type *nt_common_type(const nt_type *a, const nt_type *b);

// Of a binary operator, from 1 for || to 10 for *; 0 for any other text.
int nt_precedence(const char *symbol);

// What a function of math.h takes and returns, or NULL if it is not one that both targets have.
const nt_type *nt_math_function(const char *name, int *arity);

// Completes an expression's size and, if unset, its type.
nt_expr *nt_expr_create(nt_job *job, nt_expr expr);

// Whether its first operand decides which of the others are evaluated.
bool nt_expr_is_lazy(const nt_expr *expr);

// `expr` itself if it has that type already.
nt_expr *nt_expr_convert(nt_job *job, nt_expr *expr, const nt_type *type);

nt_expr *nt_expr_integer(nt_job *job, long value, nt_position position);
nt_expr *nt_expr_of(nt_job *job, nt_variable *scalar, nt_position position);
nt_expr *nt_expr_binary(nt_job *job, const char *symbol, nt_expr *left, nt_expr *right);
nt_expr *nt_expr_choice(nt_job *job, nt_expr *condition, nt_expr *then, nt_expr *otherwise);

// Whether they are written alike.
bool nt_exprs_alike(const nt_expr *a, const nt_expr *b);

// Whether it is a signed integer that numbers and `+ - * /` make, and small enough for an int. Only then is `value`
// set.
bool nt_expr_is_constant(const nt_expr *expr, long *value);

nt_syntax *nt_syntax_create(nt_job *job, nt_syntax_kind kind, nt_position position);
nt_syntax *nt_syntax_assignment(nt_job *job, nt_expr *target, nt_expr *value);
nt_syntax *nt_syntax_if(nt_job *job, nt_expr *condition, nt_syntax *then);

// Whether a loop adds a constant to its counter.
bool nt_loop_has_step(const nt_syntax *loop, long *step);

// The number of a loop's iterations as a long, which may be negative where there are none. NULL unless the loop steps
// towards one bound.
nt_expr *nt_loop_iterations(nt_job *job, const nt_syntax *loop);

// A local variable that the source does not have.
nt_variable *nt_variable_create(nt_job *job, const char *name, const nt_type *type, nt_position position);
