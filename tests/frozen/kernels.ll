source_filename = "kernels.cl"
target datalayout = "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1"

@reduce.partial = internal addrspace(3) global [128 x float] undef, align 4

define dso_local spir_kernel void @blur(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, i32 noundef %2, i32 noundef %3) #0 !kernel_arg_addr_space !3 {
  %5 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #5
  %6 = trunc i64 %5 to i32
  %7 = call spir_func i64 @_Z13get_global_idj(i32 noundef 1) #5
  %8 = trunc i64 %7 to i32
  br label %9

9:                                                ; preds = %22, %4
  %.017 = phi float [ 0.000000e+00, %4 ], [ %.1, %22 ]
  %.016 = phi i32 [ -1, %4 ], [ %23, %22 ]
  %10 = icmp sle i32 %.016, 1
  br i1 %10, label %11, label %24

11:                                               ; preds = %9
  br label %12

12:                                               ; preds = %19, %11
  %.1 = phi float [ %.017, %11 ], [ %18, %19 ]
  %.0 = phi i32 [ -1, %11 ], [ %20, %19 ]
  %13 = icmp sle i32 %.0, 1
  br i1 %13, label %14, label %21

14:                                               ; preds = %12
  %15 = add nsw i32 %6, %.0
  %16 = add nsw i32 %8, %.016
  %17 = call spir_func float @pixel(ptr addrspace(1) noundef %0, i32 noundef %15, i32 noundef %16, i32 noundef %2, i32 noundef %3) #6
  %18 = fadd float %.1, %17
  br label %19

19:                                               ; preds = %14
  %20 = add nsw i32 %.0, 1
  br label %12

21:                                               ; preds = %12
  br label %22

22:                                               ; preds = %21
  %23 = add nsw i32 %.016, 1
  br label %9

24:                                               ; preds = %9
  %25 = fdiv float %.017, 9.000000e+00, !fpmath !4
  %26 = mul nsw i32 %8, %2
  %27 = add nsw i32 %26, %6
  %28 = sext i32 %27 to i64
  %29 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %28
  store float %25, ptr addrspace(1) %29, align 4
  ret void
}

declare dso_local spir_func i64 @_Z13get_global_idj(i32 noundef) #1

define internal spir_func float @pixel(ptr addrspace(1) noundef %0, i32 noundef %1, i32 noundef %2, i32 noundef %3, i32 noundef %4) #2 {
  %6 = sub nsw i32 %4, 1
  %7 = call spir_func i32 @_Z5clampiii(i32 noundef %2, i32 noundef 0, i32 noundef %6) #5
  %8 = mul nsw i32 %7, %3
  %9 = sub nsw i32 %3, 1
  %10 = call spir_func i32 @_Z5clampiii(i32 noundef %1, i32 noundef 0, i32 noundef %9) #5
  %11 = add nsw i32 %8, %10
  %12 = sext i32 %11 to i64
  %13 = getelementptr inbounds float, ptr addrspace(1) %0, i64 %12
  %14 = load float, ptr addrspace(1) %13, align 4
  ret float %14
}

define dso_local spir_kernel void @matmul(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(1) noundef align 4 %2, i32 noundef %3) #0 !kernel_arg_addr_space !5 {
  %5 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #5
  %6 = trunc i64 %5 to i32
  %7 = call spir_func i64 @_Z13get_global_idj(i32 noundef 1) #5
  %8 = trunc i64 %7 to i32
  %9 = icmp sge i32 %8, %3
  br i1 %9, label %12, label %10

10:                                               ; preds = %4
  %11 = icmp sge i32 %6, %3
  br i1 %11, label %12, label %13

12:                                               ; preds = %10, %4
  br label %35

13:                                               ; preds = %10
  br label %14

14:                                               ; preds = %28, %13
  %.020 = phi float [ 0.000000e+00, %13 ], [ %27, %28 ]
  %.0 = phi i32 [ 0, %13 ], [ %29, %28 ]
  %15 = icmp slt i32 %.0, %3
  br i1 %15, label %16, label %30

16:                                               ; preds = %14
  %17 = mul nsw i32 %8, %3
  %18 = add nsw i32 %17, %.0
  %19 = sext i32 %18 to i64
  %20 = getelementptr inbounds float, ptr addrspace(1) %0, i64 %19
  %21 = load float, ptr addrspace(1) %20, align 4
  %22 = mul nsw i32 %.0, %3
  %23 = add nsw i32 %22, %6
  %24 = sext i32 %23 to i64
  %25 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %24
  %26 = load float, ptr addrspace(1) %25, align 4
  %27 = call float @llvm.fmuladd.f32(float %21, float %26, float %.020)
  br label %28

28:                                               ; preds = %16
  %29 = add nsw i32 %.0, 1
  br label %14

30:                                               ; preds = %14
  %31 = mul nsw i32 %8, %3
  %32 = add nsw i32 %31, %6
  %33 = sext i32 %32 to i64
  %34 = getelementptr inbounds float, ptr addrspace(1) %2, i64 %33
  store float %.020, ptr addrspace(1) %34, align 4
  br label %35

35:                                               ; preds = %30, %12
  ret void
}

declare float @llvm.fmuladd.f32(float, float, float) #3

define dso_local spir_kernel void @reduce(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1) #0 !kernel_arg_addr_space !6 !reqd_work_group_size !7 {
  %3 = call spir_func i64 @_Z12get_local_idj(i32 noundef 0) #5
  %4 = trunc i64 %3 to i32
  %5 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #5
  %6 = getelementptr inbounds float, ptr addrspace(1) %0, i64 %5
  %7 = load float, ptr addrspace(1) %6, align 4
  %8 = sext i32 %4 to i64
  %9 = getelementptr inbounds [128 x float], ptr addrspace(3) @reduce.partial, i64 0, i64 %8
  store float %7, ptr addrspace(3) %9, align 4
  br label %10

10:                                               ; preds = %24, %2
  %.0 = phi i32 [ 64, %2 ], [ %25, %24 ]
  %11 = icmp sgt i32 %.0, 0
  br i1 %11, label %12, label %26

12:                                               ; preds = %10
  call spir_func void @_Z7barrierj(i32 noundef 1) #6
  %13 = icmp slt i32 %4, %.0
  br i1 %13, label %14, label %23

14:                                               ; preds = %12
  %15 = add nsw i32 %4, %.0
  %16 = sext i32 %15 to i64
  %17 = getelementptr inbounds [128 x float], ptr addrspace(3) @reduce.partial, i64 0, i64 %16
  %18 = load float, ptr addrspace(3) %17, align 4
  %19 = sext i32 %4 to i64
  %20 = getelementptr inbounds [128 x float], ptr addrspace(3) @reduce.partial, i64 0, i64 %19
  %21 = load float, ptr addrspace(3) %20, align 4
  %22 = fadd float %21, %18
  store float %22, ptr addrspace(3) %20, align 4
  br label %23

23:                                               ; preds = %14, %12
  br label %24

24:                                               ; preds = %23
  %25 = sdiv i32 %.0, 2
  br label %10

26:                                               ; preds = %10
  %27 = icmp eq i32 %4, 0
  br i1 %27, label %28, label %32

28:                                               ; preds = %26
  %29 = load float, ptr addrspace(3) @reduce.partial, align 4
  %30 = call spir_func i64 @_Z12get_group_idj(i32 noundef 0) #5
  %31 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %30
  store float %29, ptr addrspace(1) %31, align 4
  br label %32

32:                                               ; preds = %28, %26
  ret void
}

declare dso_local spir_func i64 @_Z12get_local_idj(i32 noundef) #1

declare dso_local spir_func void @_Z7barrierj(i32 noundef) #4

declare dso_local spir_func i64 @_Z12get_group_idj(i32 noundef) #1

define dso_local spir_kernel void @saxpy(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, float noundef %2, i32 noundef %3) #0 !kernel_arg_addr_space !3 {
  %5 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #5
  %6 = trunc i64 %5 to i32
  %7 = icmp slt i32 %6, %3
  br i1 %7, label %8, label %18

8:                                                ; preds = %4
  %9 = sext i32 %6 to i64
  %10 = getelementptr inbounds float, ptr addrspace(1) %0, i64 %9
  %11 = load float, ptr addrspace(1) %10, align 4
  %12 = sext i32 %6 to i64
  %13 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %12
  %14 = load float, ptr addrspace(1) %13, align 4
  %15 = call float @llvm.fmuladd.f32(float %2, float %11, float %14)
  %16 = sext i32 %6 to i64
  %17 = getelementptr inbounds float, ptr addrspace(1) %1, i64 %16
  store float %15, ptr addrspace(1) %17, align 4
  br label %18

18:                                               ; preds = %8, %4
  ret void
}

define dso_local spir_kernel void @spmv(ptr addrspace(1) noundef align 4 %0, ptr addrspace(1) noundef align 4 %1, ptr addrspace(1) noundef align 4 %2, ptr addrspace(1) noundef align 4 %3, ptr addrspace(1) noundef align 4 %4) #0 !kernel_arg_addr_space !8 {
  %6 = call spir_func i64 @_Z13get_global_idj(i32 noundef 0) #5
  %7 = trunc i64 %6 to i32
  %8 = sext i32 %7 to i64
  %9 = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %8
  %10 = load i32, ptr addrspace(1) %9, align 4
  br label %11

11:                                               ; preds = %28, %5
  %.014 = phi float [ 0.000000e+00, %5 ], [ %27, %28 ]
  %.0 = phi i32 [ %10, %5 ], [ %29, %28 ]
  %12 = add nsw i32 %7, 1
  %13 = sext i32 %12 to i64
  %14 = getelementptr inbounds i32, ptr addrspace(1) %0, i64 %13
  %15 = load i32, ptr addrspace(1) %14, align 4
  %16 = icmp slt i32 %.0, %15
  br i1 %16, label %17, label %30

17:                                               ; preds = %11
  %18 = sext i32 %.0 to i64
  %19 = getelementptr inbounds float, ptr addrspace(1) %2, i64 %18
  %20 = load float, ptr addrspace(1) %19, align 4
  %21 = sext i32 %.0 to i64
  %22 = getelementptr inbounds i32, ptr addrspace(1) %1, i64 %21
  %23 = load i32, ptr addrspace(1) %22, align 4
  %24 = sext i32 %23 to i64
  %25 = getelementptr inbounds float, ptr addrspace(1) %3, i64 %24
  %26 = load float, ptr addrspace(1) %25, align 4
  %27 = call float @llvm.fmuladd.f32(float %20, float %26, float %.014)
  br label %28

28:                                               ; preds = %17
  %29 = add nsw i32 %.0, 1
  br label %11

30:                                               ; preds = %11
  %31 = sext i32 %7 to i64
  %32 = getelementptr inbounds float, ptr addrspace(1) %4, i64 %31
  store float %.014, ptr addrspace(1) %32, align 4
  ret void
}

declare dso_local spir_func i32 @_Z5clampiii(i32 noundef, i32 noundef, i32 noundef) #1

attributes #0 = { convergent noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { convergent nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #2 = { convergent noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { convergent nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" }
attributes #5 = { convergent nounwind willreturn memory(none) }
attributes #6 = { convergent nounwind }

!llvm.module.flags = !{!0, !1}
!opencl.ocl.version = !{!2}
!opencl.spir.version = !{!2}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 7, !"frame-pointer", i32 2}
!2 = !{i32 1, i32 2}
!3 = !{i32 1, i32 1, i32 0, i32 0}
!4 = !{float 2.500000e+00}
!5 = !{i32 1, i32 1, i32 1, i32 0}
!6 = !{i32 1, i32 1}
!7 = !{i32 128, i32 1, i32 1}
!8 = !{i32 1, i32 1, i32 1, i32 1, i32 1}
