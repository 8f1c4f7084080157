// Statements that combine terms into a running value, with an operator that is associative and commutes.
#pragma once

#include "tiler/read/scop.h"

typedef enum { NT_NO_OPERATOR, NT_SUM, NT_PRODUCT, NT_MINIMUM, NT_MAXIMUM, NT_AND, NT_OR, NT_XOR } nt_operator;

// If the running value is replaced by the operator's identity, the statement gives the contribution of its own terms.
typedef struct nt_update {
  nt_operator op;      // NT_NO_OPERATOR: the statement is no such update
  nt_accesses running; // its reads of the running value
  bool replaces_nan;   // it is written with fmin or fmax, so a term replaces a running value that is NaN
} nt_update;

// Takes the element of `running`, one of the statement's accesses, for the running value. With the statement's write
// that asks for a reduction, and with a read of the element before for a scan.
nt_update nt_update_of(nt_job *job, const nt_statement *statement, const nt_access *running);

// Whether one of them is such an update, in a long loop.
bool nt_has_long_update(nt_job *job, nt_statements statements);

// Whether two accesses of one statement always touch the same element.
bool nt_same_element(nt_job *job, const nt_access *a, const nt_access *b);

// Whether two expressions of one statement are written alike, on the same elements.
bool nt_same_value(nt_job *job, const nt_expr *a, const nt_expr *b);

bool nt_accesses_hold(nt_accesses accesses, const nt_access *access);

// "sum", "minimum" and so on.
const char *nt_operator_name(nt_operator op);
