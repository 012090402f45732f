; RUN: %opt -passes='print<devmap-tokens;model=%frozen/paper>' -disable-output %s 2>&1 | FileCheck %s
; CHECK: ids: {{[2-9][0-9]*|1[0-9]+}} 1 {{[0-9 ]+$}}
; CHECK-NEXT: 11 tokens, 1 unknown: i77
; RUN: %opt -passes='devmap<model=%frozen/paper;report=%t.json>' -pass-remarks=devmap -disable-output %s 2>&1 | grep 'unknown tokens 1'
; RUN: grep '"unknown_tokens": 1' %t.json
define spir_kernel void @odd(ptr %p, i77 %x) {
  store i77 %x, ptr %p
  ret void
}
