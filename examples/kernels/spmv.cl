/* A sparse matrix, in compressed rows, times a vector: loops and addresses come from data. */
__kernel void spmv(__global const int *starts, __global const int *columns,
                   __global const float *values, __global const float *x, __global float *y) {
  int row = get_global_id(0);
  float sum = 0.0f;
  for (int at = starts[row]; at < starts[row + 1]; at++)
    sum += values[at] * x[columns[at]];
  y[row] = sum;
}
