/* Sums each work-group's values in local memory. The attribute gives the pass its size. */
__attribute__((reqd_work_group_size(128, 1, 1)))
__kernel void reduce(__global const float *values, __global float *sums) {
  __local float partial[128];
  int me = get_local_id(0);
  partial[me] = values[get_global_id(0)];
  for (int span = 64; span > 0; span /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < span)
      partial[me] += partial[me + span];
  }
  if (me == 0)
    sums[get_group_id(0)] = partial[0];
}
