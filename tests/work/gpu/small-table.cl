kernel void shade(global float *out, global const uint *seed, global const float *table) {
  uint state = seed[get_global_id(0)];
  float sum = 0;
  for (int k = 0; k < 64; k++) { state = state * 22695477u + 1; sum += table[state >> 24]; }
  out[get_global_id(0)] = sum;
}
