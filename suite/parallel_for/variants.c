#include "suite/parallel_for/variants.h"

static nm_loop_launch launch_of(const nm_call *call) {
  // A core moves about a byte of cached data in the time of one floating-point operation.
  const double flops_each = call->problem->flops / (double)nm_max(1, call->problem->extent[0]);
  const nm_for_variant *variant = call->variant->context;
  return (nm_loop_launch){
      .shape = {call->problem->extent[0], variant->mode, call->shape.grid, call->shape.block},
      .overlapped = call->variant->role == NM_TUNED,
      .work_bytes = (int)flops_each,
  };
}

int nm_for_prepare(nm_call *call, nm_error *error) {
  const nm_for_variant *variant = call->variant->context;
  const nm_loop_launch launch = launch_of(call);
  nm_loop_shape shape;
  if (nm_device_loop_resolve(call->device, variant->loop, &launch, &shape, error) != 0)
    return -1;
  call->shape = (nm_shape){shape.grid, shape.block};
  return 0;
}

int nm_for_run(const nm_call *call, nm_error *error) {
  const nm_for_variant *variant = call->variant->context;
  const nm_loop_launch launch = launch_of(call);
  const nm_map arrays = {call->array[0], {call->array[1], call->array[2], call->array[3], call->array[4]}};
  return nm_device_for(call->device, variant->loop, &launch, &arrays, error);
}
