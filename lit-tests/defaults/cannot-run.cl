// A launch that the GPU cannot run goes to the CPU, and the answer names the limit.

// DEFINE: %{predict} = devmap predict %s --machine core-i5-4570+gtx-750 --kernel
// RUN: %{predict} fade --global 4000000000 --launch-count 100 | grep 'fade: CPU (p_gpu 0.000, .* the GPU has . GiB of memory, not 29.8 GiB'
// RUN: %{predict} fade --global 640000 --local 10000 --resident | grep 'fade: CPU .* the GPU allows work-groups of 1024, not 10000'
// RUN: %{predict} hoard --global 16777216 --local 256 --resident | grep 'hoard: CPU .* the GPU has 48 KiB of local memory, not 128 KiB'
// RUN: %{predict} fade --global 640000 --local 10000 --json | grep '"limit": "work_group"'
// RUN: devmap predict %S/Inputs/doubles.cl --machine core-i5-4570+apple-m1-pro | grep 'iterate: CPU .* the GPU has no double precision'

// A figure that the kernel needs and the machine lacks is an error, on every route.
// RUN: %refused devmap predict %S/Inputs/doubles.cl --machine %S/Inputs/h100.toml 2>&1 | grep "h100.toml does not give; under .gpu., write 'fp64_gflops'"
// RUN: %refused devmap header %S/Inputs/doubles.cl --machine %S/Inputs/h100.toml -o - 2>&1 | grep fp64_gflops
// RUN: env DEVMAP_OPTIONS=machine=%S/Inputs/h100.toml not %clang -target spir64 %ir %S/Inputs/doubles.cl 2>&1 | grep 'error.*fp64_gflops'
// RUN: devmap predict %s --machine %S/Inputs/h100.toml | grep 'fade: CPU'

kernel void fade(global float *now, global const float *next) {
  now[get_global_id(0)] += 0.1f * next[get_global_id(0)];
}

kernel void hoard(global float *a) {
  local float all[32768];
  all[get_local_id(0) * 128] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  a[get_global_id(0)] = all[get_local_id(0)];
}
