// An OpenCL driver with an LLVM of its own must not bind to the command's, or it crashes at its first
// build. This file stands in for one, and reports as it is loaded.

// REQUIRES: private-llvm
// RUN: cc -shared -fPIC -fsemantic-interposition %s -o %t.so
// RUN: echo %t.so > %t.icd
// RUN: env OCL_ICD_VENDORS=%t.icd devmap devices --json | FileCheck %s
// CHECK: the driver reached LLVM 99

// Nor is any of the shim's weak references left to a driver's LLVM, or to nothing.
// RUN: llvm-nm --dynamic %prefix/bin/devmap | not grep -i llvm

#include <stdio.h>

void LLVMGetVersion(unsigned *major, unsigned *minor, unsigned *patch) { *major = 99; }

__attribute__((constructor)) static void report(void) {
  unsigned major, minor, patch;
  LLVMGetVersion(&major, &minor, &patch);
  printf("the driver reached LLVM %u\n", major);
  fflush(stdout);
}
