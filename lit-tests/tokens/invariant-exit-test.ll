; One half of the exit test is computed before the loop, and the other gives its length.
; RUN: devmap features %s | grep -E 'barriers +10 '
define spir_kernel void @hoisted(i32 %n) {
entry:
  %wanted = icmp sgt i32 %n, 0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @_Z7barrierj(i32 1)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 10
  %again = and i1 %wanted, %more
  br i1 %again, label %loop, label %done
done:
  ret void
}
declare void @_Z7barrierj(i32)
