// A dozen more kernels, in all three ways. The first seven touch each byte once or run in series, and
// the last five do thousands of operations for each byte.

// RUN: devmap predict %s | FileCheck %s --check-prefixes=CHECK,NONE
// RUN: devmap predict %s --transfer 48MiB --wgsize 256 | FileCheck %s
// RUN: devmap predict %s --launches %S/Inputs/everyday.csv | FileCheck %s --implicit-check-not assumed
// RUN: devmap predict %s --transfer 192 --wgsize 4 --arg rounds=4 --arg limit=4 | not grep ': GPU ('

// Every target and level gives the same decisions.
// RUN: bash -ec 'for target in spir64 spirv64 x86_64 nvptx64 "amdgcn-amd-amdhsa -nogpulib"; do \
// RUN:   for level in -O0 -O3; do \
// RUN:     %clang -target $target $level -Rpass=devmap -fno-caret-diagnostics %ir %s 2>&1 >/dev/null | FileCheck %s; done; done'

// CHECK: axpy: CPU
// NONE-SAME: with n = 1048576, step = 1;
kernel void axpy(global float *y, global const float *x, float a, int n, int step) {
  int i = get_global_id(0);
  if (i < n) y[i * step] += a * x[i * step];
}

// CHECK: rectify: CPU
// NONE-SAME: global 1048576,
kernel void rectify(global float *a, uint n) {
  for (uint i = get_global_id(0); i < n; i += get_global_size(0)) a[i] = fmax(a[i], 0);
}

// CHECK: shade: CPU
// NONE-SAME: global 1048576, {{.*}} with width = 1024, height = 1024
kernel void shade(global float *grey, global const float4 *colour, int width, int height) {
  int i = get_global_id(0);
  if (i < width * height) grey[i] = dot(colour[i], (float4)(0.3f, 0.6f, 0.1f, 0));
}

// CHECK: rows_by_vector: CPU
// NONE-SAME: global 4096,
kernel void rows_by_vector(global float *y, global const float *a, global const float *x, int n) {
  int row = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += a[(long)row * n + k] * x[k];
  y[row] = sum;
}

// CHECK: clear_range: CPU
// NONE-SAME: with from = 0, to = 1048576
kernel void clear_range(global int *a, global const int *b, int from, int to) {
  int i = from + get_global_id(0);
  if (i < to) a[i] = b[i] - 1;
}

// CHECK: running_total: CPU
// NONE-SAME: global 1,
kernel void running_total(global float *a, int n) {
  if (get_global_id(0) == 0)
    for (int k = 1; k < n; k++) a[k] += a[k - 1];
}

// CHECK: add_volumes: CPU
// NONE-SAME: global 128x128x128,
kernel void add_volumes(global float *a, global const float *b, int n) {
  long at = (get_global_id(2) * n + get_global_id(1)) * n + get_global_id(0);
  a[at] += b[at];
}

// CHECK: potential: GPU
kernel void potential(global float *grid, global const float4 *atoms, int points, int count) {
  int i = get_global_id(0);
  if (i >= points) return;
  float sum = 0;
  for (int k = 0; k < count; k++) sum += atoms[k].w * rsqrt(1 + (atoms[k].x - i) * (atoms[k].x - i));
  grid[i] = sum;
}

// CHECK: spectrum: GPU
kernel void spectrum(global float *out, global const float *in, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 0; k < n; k++) sum += in[k] * cos(6.2831853f * i * k / n);
  out[i] = sum;
}

// CHECK: product: GPU
// NONE-SAME: global 1024x1024, {{.*}} with m = 1024, n = 1024, k = 1024
kernel void product(global float *c, global const float *a, global const float *b, int m, int n, int k) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= n || y >= m) return;
  float sum = 0;
  for (int at = 0; at < k; at++) sum += a[y * k + at] * b[at * n + x];
  c[y * n + x] = sum;
}

// Nothing fixes the number of rounds, so the remark says where that changes the answer.
// CHECK: stir: GPU
// NONE-SAME: (p_gpu 0.{{[5-8]}}{{.*}} rounds = 256; {{.*}}; GPU from rounds = {{[0-9]+}})
kernel void stir(global uint *keys, int rounds) {
  uint key = keys[get_global_id(0)];
  for (int k = 0; k < rounds; k++) key = (key ^ key >> 15) * 0x2c1b3c6du + k;
  keys[get_global_id(0)] = key;
}

// CHECK: orbit: GPU
kernel void orbit(global float *out, int width, int limit) {
  int x = get_global_id(0), y = get_global_id(1);
  float angle = x * 0.01f;
  for (int k = 0; k < limit; k++) angle = sin(angle) * y + cos(angle);
  out[y * width + x] = angle;
}
