// What the parts of the parser share. It follows pointers and calls as it reads, so its tree has only numbers in
// arrays.
#pragma once

#include "tiler/read/file.h"

// What an expression stands for: a number, an object, a pointer to one, or nothing.
typedef struct nt_operand {
  nt_position position;
  nt_expr *number;
  const nt_c_type *type; // of an object or a pointer
  nt_symbol *object;     // the variable that it is a part of, or points into
  nt_exprs subscripts;   // of that part
  bool is_view;          // it sees rows in an array that has none, so its steps all go to the last subscript
  nt_symbol *pointer;    // or it is this pointer variable, not yet read
  bool is_address_of_pointer;
} nt_operand;

// Where a pointer variable points, from one assignment to the next.
typedef struct nt_pointing {
  nt_operand to;
  bool is_lost;  // it depends on the path through the code
  int last_read; // on nt_parser.clock
} nt_pointing;

typedef struct nt_binding {
  const struct nt_parser *parser;
  bool is_local;         // the parsed code declares it
  bool is_open;          // its body is being parsed
  bool has_premise;      // that it still has its first value
  nt_variable *variable; // its storage; for a pointer from outside, what that points to at first
  nt_pointing *pointing;
  const char *spelling; // of a member of a struct from outside
  nt_symbols members;   // of such a struct, as far as they have been used
} nt_binding;

typedef struct nt_move {
  nt_symbol *pointer;
  nt_pointing *before;
} nt_move;

enum { NT_MAX_PHASES = 4 };

typedef struct nt_rotated {
  nt_symbol *pointer;
  nt_pointing *in_phase[NT_MAX_PHASES];
} nt_rotated;

// The pointers that a loop has swapped. The number of its iterations decides where they end.
typedef struct nt_rotation {
  int phases;
  nt_expr *phase;
  nt_expr *outer_phase; // the same, from the loop's own bounds
  NT_LIST(nt_rotated) pointers;
} nt_rotation;

// The function whose statements are being parsed.
typedef struct nt_frame {
  bool may_return;
  nt_expr *result; // what a `return` assigns to, or NULL
  int jump_scopes; // the loops around, which a `continue` leaves
  bool has_jumped; // in the innermost of those
} nt_frame;

typedef struct nt_parser {
  nt_cursor at;
  nt_job *job;
  const nt_file *file;
  const nt_marked *scop;
  nt_function function;
  nt_symbols outside;  // the variables from outside that have been used
  nt_syntax *block;    // receives the statements. NULL within an operand that may be skipped or repeated
  nt_syntax *prologue; // runs before all of them
  nt_frame frame;
  int loops;
  int clock;              // counts the reads of pointers
  int work;               // counts the operands, each time that they are parsed
  NT_LIST(nt_move) moves; // the assignments to pointers so far
  nt_rotation *rotation;  // the last one, while the code after its loop is parsed
} nt_parser;

// expressions.c

nt_operand nt_parse_operand(nt_parser *p); // without commas
nt_operand nt_parse_commas(nt_parser *p);
nt_expr *nt_parse_number(nt_parser *p);

// Parses the number that starts at a token, in a scope, and comes back.
nt_expr *nt_parse_number_at(nt_parser *p, int token, nt_symbol *scope);

nt_operand nt_number_operand(nt_expr *number);

// Fails unless it is a number.
nt_expr *nt_number_of(nt_parser *p, nt_operand operand);

// Member by member.
void nt_assign_struct(nt_parser *p, nt_operand target, nt_operand value);

// Adds a statement to the current block.
void nt_add(nt_parser *p, nt_syntax *statement);

// objects.c

nt_binding *nt_binding_of(nt_parser *p, nt_symbol *symbol);

// Gives a symbol of the parsed code a new binding.
nt_binding *nt_bind_local(nt_parser *p, nt_symbol *symbol);

// Its storage, which is made on the first call.
nt_variable *nt_variable_of(nt_parser *p, nt_symbol *symbol);

nt_variable *nt_add_local(nt_parser *p, const char *name, const nt_type *type, nt_position position);
nt_operand nt_named(nt_parser *p, nt_symbol *symbol, nt_position position);
nt_operand nt_member(nt_parser *p, nt_operand of, const nt_token *name, bool through_arrow);
nt_expr *nt_size_of(nt_parser *p, const nt_c_type *type, nt_position position);

// initialisers.c

// Parses what follows the = in the declaration of an array or a struct.
void nt_parse_elements(nt_parser *p, nt_variable *array);

// pointers.c

// An array parameter is one too.
bool nt_is_pointer_variable(const nt_symbol *symbol);

nt_pointing *nt_pointing_of(nt_parser *p, nt_symbol *symbol);
void nt_move_pointer(nt_parser *p, nt_symbol *symbol, nt_operand to);

// A pointer variable is read, and an array becomes a pointer to its first element. Fails for a number.
nt_operand nt_as_pointer(nt_parser *p, nt_operand operand);
nt_operand nt_cast_pointer(nt_parser *p, nt_operand operand, const nt_c_type *type);
nt_operand nt_offset(nt_parser *p, nt_operand pointer, const char *symbol, nt_expr *count);
nt_operand nt_dereference(nt_parser *p, nt_operand pointer);
nt_operand nt_address_of(nt_parser *p, nt_operand object);

// The object of a type that some subscripts lead to.
nt_operand nt_object(nt_parser *p, nt_operand place, const nt_c_type *type);

// The pointers that have moved since the first `moves` assignments may or may not have.
void nt_lose_pointers(nt_parser *p, int moves);

// swaps.c

// A loop whose body has been parsed once.
typedef struct nt_parsed_loop {
  nt_syntax *loop;
  nt_symbol *counter;
  int body;         // its first token
  int moves, clock; // before it
  bool jumps;       // it has a `continue`
} nt_parsed_loop;

// Adds the loop, unrolled until its pointers are back in their places if it swaps them.
void nt_add_loop(nt_parser *p, nt_parsed_loop parsed);

// Parses the next statement once for each phase, if it names a pointer that a loop has swapped.
bool nt_parse_in_phases(nt_parser *p);

// calls.c

// The cursor stands at the function's name.
nt_operand nt_parse_call(nt_parser *p);

// statements.c

// As a block.
nt_syntax *nt_parse_statement(nt_parser *p);

// The same, for a loop's body; `jumps` is set if it has a `continue`.
nt_syntax *nt_parse_loop_body(nt_parser *p, bool *jumps);

// Adds the next statement or declaration to the current block.
void nt_parse_into_block(nt_parser *p);

// jumps.c

// Turns each jump to the block's end into branches.
void nt_remove_jumps(nt_parser *p, nt_syntax *block);
