; RUN: %opt -passes='devmap<report=%t.json>,verify' -S %s 2>%t.err | FileCheck %s
; RUN: %opt -passes='devmap<model=%frozen/paper>,verify' -S %s 2>%t.err | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNING < %t.err
; RUN: %python -m json.tool %t.json | FileCheck %s --check-prefix=JSON

; CHECK: define spir_kernel void @"a \22b\22\0A\FF*/"({{.*}} !devmap.device
; JSON: "name": "a \"b\"\n\ufffd*/"
define spir_kernel void @"a \22b\22\0A\FF*/"(ptr %f, i128 %wide, <vscale x 2 x float> %v) {
  call void %f(i128 %wide)
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %d = sdiv i128 %wide, 340282366920938463463374607431768211455
  %s = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  store <vscale x 2 x float> %v, ptr %f
  store i128 %d, ptr getelementptr (i8, ptr @table, i64 ptrtoint (ptr @0 to i64))
  call void @never()
  ret void
dead:
  %self = add i32 %self, 1
  br label %dead
}

; CHECK: define spir_kernel void @0({{.*}} !devmap.device
define spir_kernel void @0(ptr %p) {
  call void @alias(ptr %p)
  call void @0(ptr %p)
  unreachable
}

; CHECK: define spir_kernel void @jumps(ptr %to) {
; WARNING: warning: devmap: kernel 'jumps' gets no decision: it uses exceptions or computed gotos
; JSON: "skipped"
; JSON: "name": "jumps"
define spir_kernel void @jumps(ptr %to) {
  indirectbr ptr %to, [label %end]
end:
  ret void
}

; CHECK: define spir_kernel void @__clang_ocl_kern_imp_body() {
define spir_kernel void @__clang_ocl_kern_imp_body() {
  ret void
}

; CHECK: declare spir_kernel void @elsewhere(){{$}}
declare spir_kernel void @elsewhere()

@table = external global [4 x i8]
@alias = alias void (ptr), ptr @never
define void @never() {
  unreachable
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
