// Makes a benchmark of what the tiler writes for a loop nest.
#pragma once

#include "suite/polyhedral/hand_variants.h"

#include <nestmark/descriptor.h>

enum { NM_MAX_POLY_VARIANTS = 8 + NM_MAX_HAND_VARIANTS, NM_POLY_SIZE_TEXT = 512 };

typedef struct nm_poly {
  const char *name;
  const nm_tile_descriptor *descriptor;
  const nm_tile_variant *code[NM_BACKEND_COUNT]; // NULL for a backend that this build lacks
  bool has_peers;                                // false for a user's nest, whatever its name
  const nm_hand_variants *hand;                  // may be NULL

  // Set by nm_poly_adapt.
  nm_benchmark benchmark;
  nm_variant variants[NM_BACKEND_COUNT][NM_MAX_POLY_VARIANTS + 1];
  char quick[NM_POLY_SIZE_TEXT], standard[NM_POLY_SIZE_TEXT];
} nm_poly;

const nm_benchmark *nm_poly_adapt(nm_poly *poly);

// For a nest that names no size: the largest that gives all of its loops work within these costs, as --size takes it.
const char *nm_poly_default_size(const nm_tile_descriptor *nest, double most_instances, double most_bytes,
                                 char text[NM_POLY_SIZE_TEXT]);

// Whether a benchmark can hold so many sizes and arrays.
bool nm_poly_fits(const nm_tile_descriptor *nest);
