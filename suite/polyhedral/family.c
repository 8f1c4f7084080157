#include "suite/families.h"
#include "suite/polyhedral/adaptor.h"
#include "suite/registry.h"

#include "nests.h" // written by CMakeLists.txt

#define DECLARE(id, text, own)                                                                                         \
  extern const nm_tile_descriptor NM_TILE_TABLE(id##_descriptor);                                                      \
  extern const nm_tile_variant NM_TILE_TABLE(id##_openmp)[], id##_cuda[];
#define ROW(id, text, own)                                                                                             \
  {.name = (text),                                                                                                     \
   .descriptor = &NM_TILE_TABLE(id##_descriptor),                                                                      \
   .code = {NM_TILE_TABLE(id##_openmp), NM_IF_CUDA(id##_cuda)},                                                        \
   .has_peers = (own),                                                                                                 \
   .hand = &hand},

NM_EACH_NEST(DECLARE)

#define QUOTED(word) #word
#define NAME_OF(isa) QUOTED(isa)

static const nm_hand_variants hand = {NAME_OF(NM_ISA), (const nm_hand_variant[]){NM_HAND_VARIANTS{0}}};

const nm_benchmark *const *NM_ISA_NAME(nm_poly_family)(void) {
  static nm_poly nests[] = {NM_EACH_NEST(ROW)};
  _Static_assert(NM_LENGTH(nests) <= NM_MAX_NESTS, "KERNELS names more loop nests than the registry holds");
  static const nm_benchmark *family[NM_LENGTH(nests) + 1];
  for (int i = 0; i < NM_LENGTH(nests); i++)
    if (!family[i])
      family[i] = nm_poly_adapt(&nests[i]);
  return family;
}
