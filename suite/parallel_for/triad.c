#include "suite/parallel_for/triad.h"

#include "suite/parallel_for/family.h"
#include "suite/sizes.h"

NM_OPENMP_LOOP(loop, nm_map, triad);
NM_OPENMP_MAP(map, nm_map, float, 2, triad_value);

static const nm_variant openmp_variants[] = {NM_FOR_PLAIN(loop), NM_FOR_MODES(loop), NM_FOR_TUNED(map, NM_STATIC), {0}};

#if NM_HAVE_CUDA
static const nm_variant cuda_variants[] = {
    NM_FOR_MODES(nm_cuda_triad),
    {"cub", NM_PEER, nm_triad_cub, .unavailable = nm_triad_cub_unavailable},
    NM_FOR_TUNED(nm_cuda_triad_map, NM_DYNAMIC_BLOCKS),
    {0},
};
#endif

const nm_benchmark NM_ISA_NAME(nm_for_triad) = {
    .name = "for.triad",
    .summary = "a = b + 3c in single precision: bound by memory",
    .extents = {"n"},
    .sizes = {.quick = "2^16", .ladder = NM_LADDER, .full = NM_EVERY_LEVEL, .shapes = "2^18 2^26"},
    .baseline = "plain",
    .ceilings = {"ceiling.triad"},
    .describe = nm_triad_describe,
    .reference = nm_triad_reference,
    .variants = {openmp_variants, NM_IF_CUDA(cuda_variants)},
};
