// Built-ins count the same on every target and at every level, although each passes vectors its own way.
// Clang 22 offers no OpenCL 2.0 built-ins for NVPTX.
// DEFINE: %{count} = devmap work %s --global 1024 --local 64 --json
// RUN: %{count} -- -cl-std=CL2.0 > %t.expected
// RUN: bash -ec 'for target in spirv64 x86_64 "amdgcn-amd-amdhsa -nogpulib"; do for level in 0 3; do \
// RUN:   %{count} -- -cl-std=CL2.0 -target $target -O$level -Wno-psabi | diff %t.expected -; done; done'
// RUN: grep -E '"(exact|transcendentals|fast_ops|load_bytes|store_bytes|atomics)"' %t.expected | tr -d ' \n' | FileCheck %s
// CHECK:      "exact":true,"transcendentals":20480,"fast_ops":2048,"load_bytes":40960,"store_bytes":81920,"atomics":0
// CHECK-SAME: "exact":true,"transcendentals":0,"fast_ops":0,"load_bytes":8192,"store_bytes":4096,"atomics":1024

kernel void pointers(global float2 *a, global float2 *b, global float8 *c, global float8 *d) {
  size_t i = get_global_id(0);
  a[i] = sincos(native_sqrt(a[i]), b + i);
  c[i] = sincos(c[i], d + i);
}

kernel void shared(global float *a, global float *b, global atomic_int *flags) {
  local float tile[64];
  size_t i = get_global_id(0);
  event_t copied = async_work_group_strided_copy(tile, a + get_group_id(0), 64, 16, 0);
  wait_group_events(1, &copied);
  int seen = atomic_load_explicit(flags + i, memory_order_relaxed);
  atomic_compare_exchange_strong(flags + i, &seen, 1);
  b[i] = work_group_reduce_add(tile[get_local_id(0)]);
}
