// A hand-written variant of distances.c: a warp takes each element of D.
enum { WARP = 32, WARPS = 8 };

__global__ void kernel(int m, int d, const float *P, const float *Q, float *D) {
  const size_t i = blockIdx.x;
  for (size_t j = threadIdx.y; j < (size_t)m; j += WARPS) {
    float sum = 0;
    for (int k = threadIdx.x; k < d; k += WARP)
      sum += (P[i * d + k] - Q[j * d + k]) * (P[i * d + k] - Q[j * d + k]);
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2)
      sum += __shfl_down_sync(~0U, sum, lanes);
    if (threadIdx.x == 0)
      D[i * m + j] = sqrtf(sum);
  }
}

void distances(int n, int m, int d, const float *P, const float *Q, float *D) {
  kernel<<<n, dim3(WARP, WARPS)>>>(m, d, P, Q, D);
}
