kernel void naive(global const float *a, global const float *b, global float *c, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

kernel void crosswise(global const float *a, global const float *b, global float *c, int n) {
  int y = get_global_id(0), x = get_global_id(1);
  float sum = 0;
  for (int k = 0; k < n; k++)
    sum += a[y * n + k] * b[k * n + x];
  c[y * n + x] = sum;
}

kernel void tiled(global const float *a, global const float *b, global float *c, int n) {
  local float of_a[16][16], of_b[16][16];
  int x = get_global_id(0), y = get_global_id(1), u = get_local_id(0), v = get_local_id(1);
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    of_a[v][u] = a[y * n + start + u];
    of_b[v][u] = b[(start + v) * n + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; k++)
      sum += of_a[v][k] * of_b[k][u];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[y * n + x] = sum;
}
