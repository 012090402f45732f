// At -O0 clang leaves out the body of a plain `inline` function. The plugin says so, and names a
// fix that works. The command needs none.
// RUN: %clang -target spir64 -O0 -Rpass=devmap %ir %s 2>&1 >/dev/null | FileCheck %s
// CHECK: warning: devmap: kernel 'rows' was judged without the body of 'row_sum'; {{.*}} -fgnu89-inline
// CHECK: rows: {{.*}} guessed counts
// RUN: %clang -target spir64 -O0 -fgnu89-inline %ir %s 2>&1 >/dev/null | count 0
// RUN: devmap features %s -- -O0 | grep -E 'slow_ops +64 '

inline float row_sum(global const float *a, int row, int n) {
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += exp(a[row * n + k]);
  return sum;
}

kernel void rows(global const float *a, global float *out, int n, read_only image2d_t image) {
  out[get_global_id(0)] = row_sum(a, get_global_id(0), n) + get_image_width(image);
  printf("%d\n", n);
}
