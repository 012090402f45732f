// One source has the same counts on every target and at every level.
// DEFINE: %{count} = devmap work %s --global 64x48 --local 16x8 --arg n=50 --arg m=7 --json
// RUN: %{count} > %t.expected
// RUN: bash -ec 'for target in spir64 spirv64 x86_64 nvptx64 "amdgcn-amd-amdhsa -nogpulib"; do for level in 0 1 2 3; do \
// RUN:   %{count} -- -target $target -O$level -Wno-psabi | diff %t.expected -; done; done'
// The values are the same for both versions of LLVM.
// RUN: sed '/"low"/,/"buffers"/d' %t.expected > %t.middle
// RUN: grep -E '"(exact|flops|integer_ops|load_bytes|longest_path)"' %t.middle | tr -d ' \n' | FileCheck %s
// CHECK:      "exact":true,"flops":102720,"integer_ops":322800,"load_bytes":418752,"longest_path":458
// CHECK-SAME: "exact":true,"flops":26880,"integer_ops":103104,"load_bytes":96000,"longest_path":76
// CHECK-SAME: "exact":true,"flops":73728,"integer_ops":0,

// Nor do unrolling and vectorising change what is counted.
// DEFINE: %{main} = sed /.low.:/,/.buffers.:/d | grep -w -e exact -e flops -e store_bytes
// RUN: cat %t.expected | %{main} > %t.main
// RUN: bash -ec 'for target in spir64 x86_64 nvptx64-nvidia-cuda; do \
// RUN:   clang -target $target -O3 -cl-kernel-arg-info -Wno-psabi %ir %s > %t.ll; \
// RUN:   devmap work %t.ll --global 64x48 --local 16x8 --arg a=1000000 --arg n=50 --arg m=7 --json | %{main} | diff %t.main -; done'

static float row_sum(global const float *row, int from, int to) {
  float sum = 0;
  for (int k = from; k < to; k++) {
    float value = row[k];
    if (k == 40)
      break;
    sum += value;
  }
  return sum;
}

kernel void triangle(global const float *a, global float *out, int n, int m) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= n || y >= n)
    return;
  float sum = row_sum(a + y * n, x, n);
  for (uint k = n; k > x; k--)
    sum *= a[k * m];
  out[y * n + x] = sum;
}

kernel void reduce(global const float *a, global float *out, int n) {
  local float partial[16];
  size_t lane = get_local_id(0);
  float sum = 0;
  for (size_t k = get_global_id(0); k < 10 * n; k += get_global_size(0))
    sum += a[k];
  partial[lane] = sum;
  for (size_t span = get_local_size(0) / 2; span > 0; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < span)
      partial[lane] += partial[lane + span];
  }
  if (lane == 0)
    out[get_group_id(0)] = partial[0];
}

kernel void vectors(global float2 *a, global float8 *b, global float *c, constant float *scale, int m) {
  size_t i = get_global_id(0);
  a[i] = sqrt(a[i]) * scale[m];
  b[i] = mad(b[i], b[i], exp(b[i]));
  vstore3(vload3(i, c) * dot(a[0], a[1]), i, c);
}
