// RUN: bash -ec 'for target in spir64 spirv64 x86_64 nvptx64 "amdgcn-amd-amdhsa -nogpulib"; do \
// RUN:   for options in "" model=%frozen/paper; do for level in "-O0 -g" -O2; do \
// RUN:     DEVMAP_OPTIONS=$options %clang -cl-std=CL2.0 -Xclang -cl-ext=+all -target $target $level -Werror=backend-plugin \
// RUN:       -Rpass=devmap -fno-caret-diagnostics %ir %s 2>&1 > %t.ll | FileCheck %s; done; done; done'
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// CHECK: remark: images: {{CPU|GPU}}
__kernel void images(read_only image2d_t in, write_only image2d_t out, sampler_t sampler) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imagef(out, at, read_imagef(in, sampler, at));
}

// CHECK: remark: pipes: {{CPU|GPU}}
__kernel void pipes(read_only pipe int in, write_only pipe int out) {
  int value;
  if (read_pipe(in, &value) == 0)
    write_pipe(out, &value);
}

// CHECK: remark: blocks: {{CPU|GPU}}
__kernel void blocks(__global int *a) {
  int (^twice)(int) = ^(int x) { return 2 * x + a[1]; };
  a[0] = twice(a[0]);
  enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(4), ^{ a[2] = 1; });
}

// CHECK: remark: halves: {{CPU|GPU}}
__kernel void halves(__global half *a, __global half4 *b) { b[0] = b[1] * (half)vload_half(0, a); }

// CHECK: remark: atomics: {{CPU|GPU}}
__kernel void atomics(volatile __global atomic_int *a, __global int *b, __local int *c) {
  event_t copied = async_work_group_copy(c, b, 4, 0);
  wait_group_events(1, &copied);
  atomic_fetch_add(a, atomic_inc(b));
  __sync_val_compare_and_swap(b, 1, 2);
}

// CHECK: remark: prints: {{CPU|GPU}}
__kernel void prints(__global float4 *a) { printf("%v4hlf %d\n", a[0], 3); }

// CHECK: remark: assembly: {{CPU|GPU}}
__kernel void assembly(__global int *a) { __asm__ volatile("" ::: "memory"); }

// CHECK: remark: recursion: {{CPU|GPU}}
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__kernel void recursion(__global int *a) { a[0] = fibonacci(a[0]); }

// CHECK: remark: by_value: {{CPU|GPU}}
typedef struct { float scale[9]; int count; } Settings;
float last(Settings settings) { return settings.scale[--settings.count]; }
__kernel void by_value(Settings settings, __global float *a) {
  switch (settings.count) {
  case 1: a[0] = last(settings); break;
  case 5: a[1] = 0; break;
  }
}

// CHECK: remark: tangled: {{CPU|GPU}}
__kernel void tangled(__global int *a, int n) {
  if (n > 4)
    goto inside;
  while (n < a[0]) {
    a[n] += n;
  inside:
    n += a[1];
  }
  for (;;) {}
}

// CHECK: remark: empty: {{CPU|GPU}}
__kernel void empty(void) {}
