#include "suite/parallel_for/bodies.h"

#include <nestmark/cuda/parallel_for.cuh>

NM_CUDA_LOOP(nm_cuda_triad, nm_map, triad);
NM_CUDA_MAP(nm_cuda_triad_map, nm_map, float, 2, triad_value);
NM_CUDA_LOOP(nm_cuda_compute, nm_map, compute);
NM_CUDA_MAP(nm_cuda_compute_map, nm_map, float, 1, compute_value);
NM_CUDA_LOOP(nm_cuda_irregular, nm_map, irregular);
NM_CUDA_DETAILS_LOOP(nm_cuda_details, nm_map, details);
NM_CUDA_LOOP(nm_cuda_chain_link, chain_arguments, chain_link);
