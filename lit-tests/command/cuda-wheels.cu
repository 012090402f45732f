// REQUIRES: cuda-wheels
// CUDA needs only NVIDIA's wheels, and is compiled for the machine's GPU.
//
// DEFINE: %{devmap} = env VIRTUAL_ENV=%venv devmap
// RUN: %{devmap} predict %s --grid 4096 --block 256 --resident -- -Werror | FileCheck %s --check-prefixes=CHECK,NEW
// RUN: %{devmap} predict %s --grid 4096 --block 256 --resident --machine core-i5-4570+tesla-v100 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not since_ampere
// CHECK: cuda-wheels.cu: sums::of_tile: {{.*}} exact counts
// NEW-NEXT: cuda-wheels.cu: since_ampere:
//
// The stand-in driver takes 2 ms for any launch.
// RUN: rm -rf %t && mkdir %t && cc -shared -fPIC -o %t/libcuda.so.1 %root/tests/interference/fixtures/libcuda.c
// RUN: env LD_LIBRARY_PATH=%t VIRTUAL_ENV=%venv devmap time %s --device cuda --grid 16 --block 256 | FileCheck %s --check-prefix=TIME
// TIME: sums::of_tile  Stand-in  {{ *}}4096  {{ *}}256  {{ *}}2.00 ms

#include <cooperative_groups.h>

namespace sums {
__global__ void of_tile(const float *a, double *total) {
  auto tile = cooperative_groups::tiled_partition<32>(cooperative_groups::this_thread_block());
  atomicAdd(total, tile.shfl_down(sinf(__ldcs(a + blockIdx.x * blockDim.x + threadIdx.x)), 1));
}
}

#if __CUDA_ARCH__ >= 800
__global__ void since_ampere(float *a) { a[threadIdx.x] = 0; }
#endif

void launch(const float *a, double *total) { sums::of_tile<<<4096, 256>>>(a, total); }
