// The CUDA drop-in keeps its scratch memory between calls, from any thread, on every device and across a reset.
#include "expect.h"
#include "smooth.h"

#include <nestmark/cuda/buffers.cuh>
#include <thread>
#include <vector>

enum { NO_GPU = 77 };

static void check_smooth(int device, int n, float value) {
  std::vector<float> host(n + 2, value);
  float *x, *y;
  EXPECT(cudaSetDevice(device) == cudaSuccess);
  EXPECT(cudaMalloc(&x, host.size() * sizeof *x) == cudaSuccess && cudaMalloc(&y, n * sizeof *y) == cudaSuccess);
  EXPECT(cudaMemcpy(x, host.data(), host.size() * sizeof *x, cudaMemcpyHostToDevice) == cudaSuccess);
  for (int call = 0; call < 20; call++) {
    smooth(n, x, y);
    EXPECT(cudaMemcpy(host.data(), y, n * sizeof *y, cudaMemcpyDeviceToHost) == cudaSuccess);
    for (int i = 0; i < n; i++)
      EXPECT(host[i] == 4 * value);
  }
  EXPECT(cudaFree(x) == cudaSuccess && cudaFree(y) == cudaSuccess);
}

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || !devices)
    return NO_GPU;
  check_smooth(0, 100000, 1);
  EXPECT(nm_idle_buffers && !nm_idle_buffers->next);
  const unsigned long long first = nm_idle_buffers->id;
  std::thread(check_smooth, 0, 5000, 2).join();
  EXPECT(nm_idle_buffers->id == first);

  EXPECT(cudaDeviceReset() == cudaSuccess);
  check_smooth(0, 100000, 3);
  EXPECT(nm_idle_buffers->id != first);

  std::vector<std::thread> threads;
  for (int t = 0; t < 8; t++)
    threads.emplace_back(check_smooth, t % devices, 50000 * (t + 1), (float)t);
  for (std::thread &thread : threads)
    thread.join();
}
