// A library that is loaded later brings variables that are on the device.
// REQUIRES: offload
// RUN: clang -DLIBRARY -shared -fPIC %offload %s -o %t.so
// RUN: devmap flags --llvm %llvm --select > %t.flags && clang @%t.flags %offload %s -ldl -o %t
// RUN: env DEVMAP_LOG=1 %t %t.so 2>&1 | FileCheck %s
// CHECK: host
// CHECK-NEXT: device, as its data is there
// CHECK-NEXT: 7 1

#ifdef LIBRARY
int variable = 1;
#pragma omp declare target(variable)
#else
#include <dlfcn.h>
#include <stdio.h>

static int read(int *from) {
  int value;
#pragma omp target map(to : from[:1]) map(from : value)
  value = *from;
  return value;
}

int main(int count, char **arguments) {
  int own = 7, first = read(&own);
  int *variable = dlsym(dlopen(arguments[1], RTLD_NOW), "variable");
  *variable = 2;
  printf("%d %d\n", first, read(variable));
}
#endif
