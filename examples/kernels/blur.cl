/* A 3 by 3 box filter, with a helper that the pass follows. */
static float pixel(__global const float *image, int x, int y, int width, int height) {
  return image[clamp(y, 0, height - 1) * width + clamp(x, 0, width - 1)];
}

__kernel void blur(__global const float *in, __global float *out, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float sum = 0.0f;
  for (int dy = -1; dy <= 1; dy++)
    for (int dx = -1; dx <= 1; dx++)
      sum += pixel(in, x + dx, y + dy, width, height);
  out[y * width + x] = sum / 9.0f;
}
