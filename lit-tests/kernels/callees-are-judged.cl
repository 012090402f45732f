// RUN: clang -target spir64 -O0 %ir %s | %opt -passes='print<devmap-tokens>' -disable-output 2>&1 | FileCheck %s
// CHECK-NOT: kernel 'root'
// CHECK: paper-1 tokens of kernel 'outer':
// CHECK: fdiv float
// CHECK: semantic-1 tokens of kernel 'outer':
// CHECK: special
// CHECK-NEXT: divide
// CHECK-NOT: tokens of kernel
__attribute__((noinline)) float root(float x) { return 1 / sqrt(x); }
__kernel void outer(__global float *a) { a[get_global_id(0)] = root(a[0]); }
