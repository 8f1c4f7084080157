#include "driver/support/sha256.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum { BLOCK = 64, ROUNDS = 64 };

// The fractions of the cube roots of the first primes.
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

// Likewise, of their square roots.
nm_sha256 nm_sha256_start(void) {
  return (nm_sha256){
      .state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
}

static uint32_t rotate(uint32_t word, int bits) {
  return word >> bits | word << (32 - bits);
}

static void compress(nm_sha256 *hash) {
  uint32_t w[ROUNDS] = {0};
  for (int byte = 0; byte < BLOCK; byte++)
    w[byte / 4] = w[byte / 4] << 8 | hash->block[byte];
  for (int t = BLOCK / 4; t < ROUNDS; t++)
    w[t] = w[t - 16] + (rotate(w[t - 15], 7) ^ rotate(w[t - 15], 18) ^ w[t - 15] >> 3) + w[t - 7] +
           (rotate(w[t - 2], 17) ^ rotate(w[t - 2], 19) ^ w[t - 2] >> 10);
  uint32_t *state = hash->state;
  uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
           h = state[7];
  for (int t = 0; t < ROUNDS; t++) {
    const uint32_t t1 =
        h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + round_constants[t] + w[t];
    const uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g;
    g = f;
    f = e;
    e = d + t1;
    d = c;
    c = b;
    b = a;
    a = t1 + t2;
  }
  const uint32_t added[8] = {a, b, c, d, e, f, g, h};
  for (int i = 0; i < 8; i++)
    state[i] += added[i];
}

void nm_sha256_add(nm_sha256 *hash, const void *data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    const size_t filled = hash->length % BLOCK, taken = MIN(BLOCK - filled, bytes - done);
    memcpy(hash->block + filled, (const char *)data + done, taken);
    hash->length += taken;
    done += taken;
    if (filled + taken == BLOCK)
      compress(hash);
  }
}

nm_checksum nm_sha256_finish(nm_sha256 hash) {
  const uint64_t bits = 8 * hash.length;
  nm_sha256_add(&hash, "\x80", 1);
  while (hash.length % BLOCK != BLOCK - sizeof bits)
    nm_sha256_add(&hash, "", 1);
  for (int shift = 56; shift >= 0; shift -= 8)
    nm_sha256_add(&hash, &(unsigned char){(unsigned char)(bits >> shift)}, 1);
  nm_checksum checksum;
  for (size_t i = 0; i < 8; i++)
    sprintf(checksum.text + 8 * i, "%08x", hash.state[i]);
  return checksum;
}
