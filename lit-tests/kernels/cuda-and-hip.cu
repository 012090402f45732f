// RUN: %clang %cuda --cuda-device-only -O0 -g %ir %s | FileCheck %s
// RUN: %clang %cuda --cuda-device-only -O3 %ir %s | FileCheck %s
// RUN: %clang %hip -O0 %ir %s | FileCheck %s
// RUN: %clang %hip -O2 -g %ir %s | FileCheck %s
// CHECK-NOT: @_Z5twicef({{.*}}!devmap
// CHECK: define {{.*}} @_Z5scalePf({{.*}} !devmap.device
// CHECK-NOT: define {{.*}}!devmap

// The thread id is understood, and a launch row may name the kernel as the source does.
// RUN: printf 'kernel,transfer,wgsize\nscale,1024,32\n' > %t.csv
// RUN: clang %cuda --cuda-device-only -O1 %ir %s > %t.cuda.ll
// RUN: clang %hip -O1 %ir %s > %t.hip.ll
// RUN: %opt -passes='print<devmap-tokens>,print<devmap;launches=%t.csv>' -disable-output %t.cuda.ll 2>&1 | FileCheck %s --check-prefix=READ
// RUN: %opt -passes='print<devmap-tokens>,print<devmap;launches=%t.csv>' -disable-output %t.hip.ll 2>&1 | FileCheck %s --check-prefix=READ
// READ: load.coalesced
// READ: _Z5scalePf: {{.*}} transfer 1 KiB, wgsize 32

// The host half leaves the device half's report alone.
// RUN: env DEVMAP_OPTIONS=report=%t.json %clang %cuda --cuda-device-only %ir %s > %t.ll
// RUN: env DEVMAP_OPTIONS=report=%t.json %clang %cuda --cuda-host-only %ir %s > %t.ll
// RUN: grep _Z5scalePf %t.json

struct dim3 { unsigned x, y, z; };
extern "C" int cudaConfigureCall(dim3, dim3, unsigned long = 0, void * = 0);
extern "C" int cudaSetupArgument(void *, unsigned long, unsigned long);
extern "C" int cudaLaunch(void *);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);

__attribute__((device)) float twice(float x) { return 2 * x; }

__attribute__((global)) void scale(float *values) {
#if defined(__AMDGCN__)
  unsigned i = __builtin_amdgcn_workitem_id_x();
#else
  unsigned i = __nvvm_read_ptx_sreg_tid_x();
#endif
  values[i] = twice(values[i]);
}
