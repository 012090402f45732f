#include "textbook.h"
#include <assert.h>

static int gpu_wins(devmap_seconds seconds) { return seconds.gpu < seconds.cpu; }

int main(void) {
  for (uint64_t n = 1; n < 1u << 30; n += 1 + n / 8) {
    devmap_launch flat = {{n}}, square = {{n, n}};
    assert(devmap_use_gpu_vadd(12 * n, 0) == gpu_wins(devmap_time_vadd(&flat)));
    assert(devmap_use_gpu_nbody(32 * n, 0) == gpu_wins(devmap_time_nbody(&flat, (int64_t)n)));
    if (n < 100000)
      assert(devmap_use_gpu_matmul(12 * n * n, 0) == gpu_wins(devmap_time_matmul(&square, (int64_t)n)));
  }
  assert(devmap_use_gpu_nbody(4 << 20, 256) && !devmap_use_gpu_nbody(4 << 20, 4096));
  return 0;
}
