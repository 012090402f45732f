; IR from before LLVM 9 gives byval no type. opt refuses it; the command upgrades it.
; RUN: devmap annotate %s -o - | FileCheck %s
; CHECK: @old(ptr byval(%struct.pair) align 4 %0, ptr byval(i32) {{.*}} !devmap.device
%struct.pair = type { i32, float }
define spir_kernel void @old(%struct.pair* byval align 4, i32* byval align 4) {
  ret void
}
