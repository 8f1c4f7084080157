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

typedef struct nt_variable {
  const char *source_name;
  const char *legal_name; // for generated code
  const char *name;       // the same, made unique
  const nt_type *type;
  nt_role role;
  nt_position position;
  bool is_const, is_counter;
  nt_exprs dimensions;
  int assignments;
  int first_read, last_read; // token numbers; 0: never

  // Set when the scop is built.
  const nt_expr *definition;     // of an invariant; or, as parsed, of a scalar that only names an expression
  NT_LIST(isl_pw_aff *) extents; // in the sizes, outermost first; their number is the rank
  int private_depth;             // of a temporary: no value passes between iterations of this many outer loops
  bool oversized;                // of a temporary: a copy for each iteration would outgrow the function's own arrays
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
  bool is_named; // in a scop: it stands for a use of an nt_named_value
  int size;      // in nodes
};

typedef enum { NT_BLOCK, NT_ASSIGNMENT, NT_FOR, NT_IF } nt_syntax_kind;

typedef struct nt_syntax {
  nt_syntax_kind kind;
  nt_position position;
  int end;                              // the number of the token after it
  nt_expr *target;                      // what is assigned, or the loop's counter
  nt_expr *value;                       // what it is given, or starts from; `x += y` has the value `x + y`
  bool compound;                        // it was written `x += y`
  nt_expr *condition;                   // of a loop or an if
  nt_expr *next;                        // the counter's value on the next iteration
  NT_LIST(struct nt_syntax *) children; // a block's statements; a loop's body; the arms of an if
} nt_syntax;

typedef struct nt_function {
  const char *name;
  nt_variables variables; // the parameters come first
  int parameter_count;
  nt_syntax *body;
  nt_tokens tokens; // from its parameter list to its last brace, with typedefs replaced and variables named as in
                    // generated code
} nt_function;

// Parses the one function that holds #pragma scop. `prefix` starts the names that the output defines; NULL stands for
// the function's name.
nt_function nt_parse(nt_job *job, nt_tokens tokens, const char *prefix);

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
