// Which statement instances must keep their order.
#pragma once

#include "tiler/read/scop.h"

// Gives each independent use of a temporary its own variable, and each trip of an otherwise parallel loop its own
// copy of it. Sets scop->temporaries.
void nt_expand_temporaries(nt_scop *scop);

// Exact, instance by instance.
void nt_find_dependences(nt_scop *scop);

// Whether it has as many accesses as a wide stencil. NULL has not.
bool nt_is_wide(const nt_statement *statement);

// From each write to the reads that see its value. `unwritten`, if not NULL, receives the reads that see none.
isl_union_map *nt_flow_between(const nt_scop *scop, isl_union_map *writes, isl_union_map *reads,
                               isl_union_map **unwritten);

// The distances that a dependence spans in the `depth` outer loops, at any size.
__isl_give isl_set *nt_distances(isl_map *dependence, int depth);

// The instances of some statements.
isl_union_set *nt_domain_of(nt_job *job, nt_statements statements);

// Those of the dependences that lead from one group of statements to another.
isl_union_map *nt_dependences_between(nt_job *job, isl_union_map *dependences, nt_statements from, nt_statements to);

typedef NT_LIST(nt_statements) nt_components;

// The strongly connected components of the statements, in an order that respects the dependences.
nt_components nt_find_components(nt_job *job, nt_statements statements, isl_union_map *dependences);

// The maps of a union that are not empty.
typedef NT_LIST(isl_map *) nt_maps;
nt_maps nt_maps_of(nt_job *job, isl_union_map *relation);

// The place of a statement in a list, or -1.
int nt_statements_find(nt_statements statements, const nt_statement *statement);

// Those with the most loops around them, where the time goes.
nt_statements nt_deepest_statements(nt_job *job, nt_statements statements);
