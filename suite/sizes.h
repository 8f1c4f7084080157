// Sizes that several benchmarks share, so that their rows line up.
#pragma once

// For elements of 4 or 8 bytes: arrays from 32 MiB, for a laptop's caches, to 32 GiB.
#define NM_LADDER "2^23 2^24 2^25 2^26 2^27 2^28 2^29 2^30 2^31 2^32"

// From the first-level cache to memory.
#define NM_EVERY_LEVEL "2^10 2^12 2^14 2^16 2^18 2^20 2^22 2^24 2^26 2^28"
