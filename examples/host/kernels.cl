/* Two operations for every twelve bytes moved. */
__kernel void saxpy(__global const float *x, __global float *y, uint n) {
  const float a = 2.5f;
  size_t i = get_global_id(0);
  if (i < n)
    y[i] = a * x[i] + y[i];
}

/* Work grows with the square of the data. A body is its position, with its mass in w. */
__kernel void nbody_forces(__global const float4 *bodies, __global float4 *forces, uint n) {
  const float softening = 0.01f;
  size_t i = get_global_id(0);
  if (i >= n)
    return;
  float4 self = bodies[i];
  float3 pull = 0.0f;
  for (uint j = 0; j < n; j++) {
    float4 other = bodies[j];
    float3 distance = other.xyz - self.xyz;
    float inverse = rsqrt(dot(distance, distance) + softening);
    pull += distance * (other.w * inverse * inverse * inverse);
  }
  forces[i] = (float4)(pull * self.w, 0.0f);
}
