; ModuleID = 'saxpy.ll'
source_filename = "saxpy.ll"
target triple = "nvptx64"

define spir_kernel void @saxpy(ptr addrspace(1) %x, ptr addrspace(1) %y, float %a) !devmap.device !0 !devmap.rule !1 {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  %px = getelementptr float, ptr addrspace(1) %x, i64 %i
  %py = getelementptr float, ptr addrspace(1) %y, i64 %i
  %vx = load float, ptr addrspace(1) %px, align 4
  %vy = load float, ptr addrspace(1) %py, align 4
  %ax = fmul float %a, %vx
  %sum = fadd float %ax, %vy
  store float %sum, ptr addrspace(1) %py, align 4
  ret void
}

; Function Attrs: nounwind willreturn memory(none)
declare spir_func i64 @_Z13get_global_idj(i32) #0

attributes #0 = { nounwind willreturn memory(none) }

!0 = !{!"CPU", double 0x3FDC4B095B2DCBEF, !"frozen@d44366e618ef", !"launch-assumed", !"familiar"}
!1 = !{!2, !3}
!2 = !{i64 0, !"CPU"}
!3 = !{i64 77, !"CPU", i64 881744}
