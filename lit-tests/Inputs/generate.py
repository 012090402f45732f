"""Prints large modules: `long N` instructions, `doubling N` levels, `chain N`, `kernels N`."""

import sys

shape, size = sys.argv[1], int(sys.argv[2])
if shape == "long":
    print("define spir_kernel void @long(ptr %p, float %v0) {")
    for i in range(size // 4):
        print(f"%p{i} = getelementptr float, ptr %p, i64 {i}\n%l{i} = load float, ptr %p{i}")
        print(f"%v{i + 1} = fmul float %v{i}, %l{i}\nstore float %v{i + 1}, ptr %p{i}")
    print("ret void\n}")
elif shape == "branches":
    print("define spir_kernel void @branches(ptr %p) {\nbr label %b0")
    for i in range(size // 6):
        print(f"b{i}:\n%p{i} = getelementptr i32, ptr %p, i64 {i}\n%l{i} = load i32, ptr %p{i}")
        print(f"%c{i} = icmp slt i32 %l{i}, {i}\nbr i1 %c{i}, label %t{i}, label %b{i + 1}")
        print(f"t{i}:\nstore i32 {i}, ptr %p{i}\nbr label %b{i + 1}")
    print(f"b{size // 6}:\nret void\n}}")
elif shape == "kernels":
    for i in range(size):
        print(f"define spir_kernel void @k{i}(ptr %p) {{\n%v = load float, ptr %p")
        print(f"%w = fmul float %v, {i}.0\nstore float %w, ptr %p\nret void\n}}")
else:
    print("define void @f0(ptr %p) {\nstore volatile i32 0, ptr %p\nret void\n}")
    for i in range(size):
        calls = f"call void @f{i}(ptr %p)\n" * (2 if shape == "doubling" else 1)
        print(f"define void @f{i + 1}(ptr %p) {{\n{calls}ret void\n}}")
    print(f"define spir_kernel void @tree(ptr %p) {{\ncall void @f{size}(ptr %p)\nret void\n}}")
