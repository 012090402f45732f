; RUN: opt -S %s -o %t.plain
; RUN: %opt -passes='devmap<embed;report=%t.json>' -S %s | diff %t.plain -
; RUN: FileCheck %s < %t.json
; CHECK: "format": 1
; CHECK: "kernels": []
define i32 @plain(i32 %x) {
  ret i32 %x
}
