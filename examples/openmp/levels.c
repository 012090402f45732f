// Relaxes many small grids and a few large ones, with one OpenMP region. Built with devmap's
// `select`, the small ones run on the host. The argument is the number of small grids.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SMALL = 32, LARGE = 1 << 16, LARGE_GRIDS = 3 };

static void relax(int n, float *grid, int sweeps) {
#pragma omp target teams distribute parallel for map(grid[:n])
  for (int i = 0; i < n; i++) {
    float value = grid[i];
    for (int sweep = 0; sweep < sweeps; sweep++)
      value = 0.5f * value + 1 / (1 + value * value);
    grid[i] = value;
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int count, char **arguments) {
  static float grid[LARGE];
  int small_grids = count > 1 ? atoi(arguments[1]) : 200000;
  double start = now();
  for (int at = 0; at < small_grids; at++)
    relax(SMALL, grid + at % (LARGE / SMALL) * SMALL, 1);
  double middle = now();
  for (int at = 0; at < LARGE_GRIDS; at++)
    relax(LARGE, grid, 100);
  double end = now(), checksum = 0;
  for (int i = 0; i < LARGE; i++)
    checksum += grid[i];
  printf("small grids %.3f s, large grids %.3f s, checksum %.1f\n", middle - start, end - middle, checksum);
}
