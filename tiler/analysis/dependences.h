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

// Those of the scop's statements that are in one of the components, in the source's order.
nt_statements nt_statements_in(const nt_scop *scop, nt_components components);

// Those that are in either, in the source's order.
nt_statements nt_statements_of_both(const nt_scop *scop, nt_statements a, nt_statements b);

// The loops that the shallowest of them has.
int nt_least_depth(nt_statements statements);

// Whether one loop of the source, at this level, is around them all.
bool nt_share_a_loop(nt_statements statements, int level);

// The components among the instances that have the same counters at the levels `within`, if all users of each of the
// `bound` variables must stay together.
nt_components nt_components_bound(const nt_scop *scop, nt_statements statements, nt_loops within, nt_variables bound);

// Those in which no value passes from one iteration to another of more than `depth` outer loops.
nt_variables nt_temporaries_deeper_than(const nt_scop *scop, int depth);

bool nt_variables_hold(nt_variables variables, const nt_variable *variable);

// Whether it is a temporary whose values neither come from nor go to any other statement.
bool nt_is_local_to(const nt_scop *scop, nt_statements statements, const nt_variable *variable);

// The counter of the statements' loops at one level; and the same, negated for those that count down.
isl_union_pw_aff *nt_loop_counter(nt_job *job, nt_statements statements, int level);
isl_union_pw_aff *nt_loop_time(nt_job *job, nt_statements statements, int level);
