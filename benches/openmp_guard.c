// Times the guard of a region that has three maps and goes to the host, for docs/openmp.md. Build it
// with `devmap flags --select`, a device, and -Wl,--wrap=devmap_openmp_prefers_host.
#include <stdio.h>
#include <time.h>

enum { SIZES = 5000, REPEATS = 200000 };

static int repeats;
static double spent;

static double nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return 1e9 * time.tv_sec + time.tv_nsec;
}

int __real_devmap_openmp_prefers_host(void *region, void *launch);

int __wrap_devmap_openmp_prefers_host(void *region, void *launch) {
  int is_host = 0;
  double start = nanoseconds();
  for (int at = 0; at < repeats; at++) is_host = __real_devmap_openmp_prefers_host(region, launch);
  spent += nanoseconds() - start;
  return is_host;
}

static void measure(const char *title, int first, int sizes, int each) {
  static float x[2 * SIZES], y[2 * SIZES], z[2 * SIZES];
  float *a = x, *b = y, *c = z;
  spent = 0, repeats = each;
  for (int n = first; n < first + sizes; n++) {
#pragma omp target teams distribute parallel for map(to : a[:n], b[:n]) map(from : c[:n])
    for (int i = 0; i < n; i++) c[i] = a[i] + b[i];
  }
  printf("%s: %.0f ns\n", title, spent / sizes / each);
}

int main(void) {
  measure("the first launch", 8, 1, 1);
  measure("a size that repeats", 8, 1, REPEATS);
  measure("a new size", 9, SIZES, 1);
}
