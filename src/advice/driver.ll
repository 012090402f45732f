; A driver fills and copies within its device by kernels like these, of 16 bytes a work-item.
target triple = "spir64"

declare spir_func i64 @_Z13get_global_idj(i32)

define spir_kernel void @fill(ptr addrspace(1) %to) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %target = getelementptr inbounds <4 x i32>, ptr addrspace(1) %to, i64 %id
  store <4 x i32> zeroinitializer, ptr addrspace(1) %target
  ret void
}

define spir_kernel void @copy(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %id = call spir_func i64 @_Z13get_global_idj(i32 0)
  %source = getelementptr inbounds <4 x i32>, ptr addrspace(1) %from, i64 %id
  %target = getelementptr inbounds <4 x i32>, ptr addrspace(1) %to, i64 %id
  %words = load <4 x i32>, ptr addrspace(1) %source
  store <4 x i32> %words, ptr addrspace(1) %target
  ret void
}
