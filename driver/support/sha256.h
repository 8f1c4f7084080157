// SHA-256 (FIPS 180-4), as sha256sum prints it. None of nestmark's libraries has it.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct nm_sha256 {
  uint32_t state[8];
  uint64_t length;
  unsigned char block[64];
} nm_sha256;

typedef struct nm_checksum {
  char text[65];
} nm_checksum;

nm_sha256 nm_sha256_start(void);
void nm_sha256_add(nm_sha256 *hash, const void *data, size_t bytes);
nm_checksum nm_sha256_finish(nm_sha256 hash);
