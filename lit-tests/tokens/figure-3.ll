; The example of the paper's figure 3.
; RUN: %opt -passes='print<devmap-tokens>' -disable-output %s 2>&1 | FileCheck %s --match-full-lines

; CHECK:      paper-1 tokens of kernel 'figure':
; CHECK-NEXT: _local = fdiv float _float_constant , _local
; CHECK-NEXT: _local = insertelement 4_float undef , float _local , i32 _int_constant
; CHECK-NEXT: _local = shufflevector 4_float _local , 4_float undef , 4_i32 zeroinitializer
; CHECK-NEXT: _local = fmul 4_float _local , _local
; CHECK-NEXT: _local = tail call 4_float _function ( 4_float _local )
; CHECK-NEXT: _local = fmul 4_float _local , _vectorC_float
; CHECK-NEXT: store 4_float _local , ptr _local , align _int_constant
; CHECK-NEXT: ret void
define spir_kernel void @figure(<4 x float> %v, float %x, ptr %out) {
  %1 = fdiv float 1.000000e+00, %x, !fpmath !0
  %2 = insertelement <4 x float> undef, float %1, i32 0
  %3 = shufflevector <4 x float> %2, <4 x float> undef, <4 x i32> zeroinitializer
  %4 = fmul <4 x float> %3, %v
  %5 = tail call <4 x float> @_Z4sqrtDv4_f(<4 x float> %4) #0
  %6 = fmul <4 x float> %5, <float 0x3FD3333340000000, float 0x3FD3333340000000, float 0x3FD3333340000000, float 0x3FD3333340000000>
  store <4 x float> %6, ptr %out
  ret void
}

declare <4 x float> @_Z4sqrtDv4_f(<4 x float>)
attributes #0 = { nounwind readnone }
!0 = !{float 2.5}
