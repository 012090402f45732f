// Unrolled, vectorised or as written, the same work is counted, give or take a peeled iteration.
// RUN: devmap features %s | FileCheck %s
// RUN: bash -ec 'for target in x86_64 nvptx64 "amdgcn-amd-amdhsa -nogpulib"; do \
// RUN:   clang -target $target -O2 %ir %s > %t.ll; devmap features %t.ll | FileCheck %s; done'

// CHECK-LABEL: : rows
// CHECK: {{^  }}flops {{128|130}}{{ }}
// CHECK: {{^  }}uniform_bytes {{256|260}}{{ }}
// CHECK: {{^  }}coalesced_bytes 4{{ }}
// CHECK: {{^  }}far_bytes {{256|260}}{{ }}
// CHECK: {{^  }}loop_depth 1{{ }}
// CHECK: {{^  }}reuse 0{{ }}
// CHECK: {{^  }}serial_axes 1{{ }}
__kernel void rows(__global float *a, __global float *x, __global float *y, int n) {
  int i = get_global_id(0);
  float sum = 0;
  for (int j = 0; j < n; j++)
    sum += a[i * n + j] * x[j];
  y[i] = sum;
}

// CHECK-LABEL: : fixed
// CHECK: {{^  }}flops 5{{ }}
// CHECK: {{^  }}near_bytes 40{{ }}
// CHECK: {{^  }}loop_depth 0{{ }}
// CHECK: {{^  }}dimensions 2{{ }}
__kernel void fixed(__global float *a) {
  int i = get_global_id(1) * 1024 + get_global_id(0);
  for (int j = 0; j < 5; j++)
    a[5 * i + j] *= 3;
}

// CHECK-LABEL: : halving
// CHECK: {{^  }}indirect_bytes 4{{ }}
// CHECK: {{^  }}local_bytes 4{{ }}
// CHECK: {{^  }}barriers 7{{ }}
__kernel void halving(__global int *index, __global int *a, __local int *shared) {
  shared[get_local_id(0)] = a[index[get_global_id(0)]];
  for (int span = 64; span > 0; span >>= 1)
    barrier(CLK_LOCAL_MEM_FENCE);
}

// CHECK-LABEL: : product
// CHECK: {{^  }}data_axes 2{{ }}
// CHECK: {{^  }}reuse 1{{ }}
// CHECK: {{^  }}serial_axes 0{{ }}
__kernel void product(__global float *a, __global float *b, __global float *c, int n) {
  int i = get_global_id(1), j = get_global_id(0);
  for (int k = 0; k < n; k++)
    c[i * n + j] += a[i * n + k] * b[k * n + j];
}
