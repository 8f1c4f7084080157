// The independent check of every plan. It fails the job, with a request to report the fault.
#pragma once

#include "tiler/schedule/order.h"

// The plan must run each of the statements once, keep every dependence among them, and run no dependent instances side
// by side. What happens inside a region's node is left to that region's own check.
void nt_plan_check(const nt_scop *scop, nt_statements statements, const nt_plan *plan);

// The same for a pattern's order, once what it claims of totals, inputs and copies has been proved.
void nt_order_check(const nt_scop *scop, nt_statements statements, const nt_order *order);
