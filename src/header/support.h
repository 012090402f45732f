#include <float.h>
#include <math.h>

#ifndef DEVMAP_TIME_SUPPORT
#define DEVMAP_TIME_SUPPORT
/* 0 means "not given": 1 for a further dimension or for the count, and the driver's choice for
 * `local`. `resident` says that the data is where the kernel runs, and stays there. */
typedef struct { uint64_t global[3], local[3], launch_count; int resident; } devmap_launch;
/* What the host waits for the transfers and all launches. */
typedef struct { double cpu, gpu; int sure; } devmap_seconds;

/* The rest of this block serves the functions below, and is no interface. */
typedef struct {
  int64_t global[3], local[3];
  double group_size; /* 0 where the driver chooses */
  double launches;
  int is_exact;
} devmap_sizes;

/* From 1 to 2^53. */
static inline int64_t devmap_size(uint64_t given) {
  return !given ? 1 : given >> 53 ? INT64_C(1) << 53 : (int64_t)given;
}

/* `x`, `y` and `z` are the kernel's required work-group size, or 0. */
static inline devmap_sizes devmap_sizes_of(const devmap_launch *launch, uint64_t x, uint64_t y,
                                           uint64_t z) {
  const uint64_t *global = launch->global, *local = launch->local;
  const int is_given = local[0] || local[1] || local[2];
  devmap_sizes sizes = {
      {devmap_size(global[0]), devmap_size(global[1]), devmap_size(global[2])},
      {devmap_size(is_given ? local[0] : x), devmap_size(is_given ? local[1] : y),
       devmap_size(is_given ? local[2] : z)},
      0, launch->launch_count ? (double)launch->launch_count : 1, 1};
  if (is_given || x)
    sizes.group_size = (double)sizes.local[0] * (double)sizes.local[1] * (double)sizes.local[2];
  return sizes;
}

/* Tells whether the work-group is the required one, and divides the launch if it must be whole. */
static inline int devmap_is_legal(const devmap_sizes *sizes, int64_t x, int64_t y, int64_t z,
                                  int is_whole) {
  const int64_t *global = sizes->global, *local = sizes->local;
  if (x && (local[0] != x || local[1] != y || local[2] != z))
    return 0;
  return !is_whole || !(global[0] % local[0] || global[1] % local[1] || global[2] % local[2]);
}

/* Where the driver chooses, guesses up to 256 work-items that divide the global size. */
static inline void devmap_need_local(devmap_sizes *sizes) {
  int64_t room = 256;
  if (sizes->group_size > 0) {
    sizes->is_exact = devmap_is_legal(sizes, 0, 0, 0, 1);
    return;
  }
  for (int at = 0; at < 3; at++) {
    int64_t local = sizes->global[at] < room ? sizes->global[at] : room;
    while (sizes->global[at] % local)
      local--;
    sizes->local[at] = local;
    room /= local;
  }
  sizes->is_exact = 0;
}

static inline double devmap_groups(const devmap_sizes *sizes, int at) {
  const int64_t groups = (sizes->global[at] - 1) / sizes->local[at] + 1;
  return (double)groups;
}

static inline double devmap_min(double a, double b) { return a < b ? a : b; }
static inline double devmap_max(double a, double b) { return a > b ? a : b; }

/* The greatest resource is scaled to 1, which saves a call. */
static inline double devmap_pow(double a, double b) { return a < 1 || a > 1 ? pow(a, b) : 1; }

/* Whole, from 0 to 1e200. Doubles from 2^52 on are whole already. */
static inline double devmap_count(double a) {
  if (a < 4503599627370496.0)
    return (double)(int64_t)(devmap_max(a, 0) + 0.49999999999999994);
  return devmap_min(a, 1e200);
}

/* The first x86-64 processors have no instruction for `floor`, and a cast is quicker than a call. */
static inline double devmap_floor(double a) {
  const double whole = fabs(a) < 4e15 ? (double)(int64_t)a : a;
  return whole > a ? whole - 1 : whole;
}

static inline double devmap_quotient(double a, double b) { return b > 0 ? devmap_floor(a / b) : 0; }

static inline double devmap_modulo(double a, double b) {
  return b > 0 ? a - devmap_floor(a / b) * b : 0;
}

static inline double devmap_power(double base, double a) {
  const double most = 1.2676506002282294e30; /* 2^100 */
  return devmap_min(pow(base, floor(devmap_min(devmap_max(a, 0), 100))), most);
}

/* How many powers of `base` are at most `a`, and below 2^128. */
static inline double devmap_digits(double base, double a) {
  int digits = 0;
  for (double power = 1; power <= a && power < 3.402823669209385e38; power *= base)
    digits++;
  return digits;
}

static inline int64_t devmap_bits(double a) {
  const double limit = 9223372036854775808.0; /* 2^63 */
  return a >= limit ? INT64_MAX : a > -limit ? (int64_t)a : INT64_MIN;
}

static inline double devmap_and(double a, double b) {
  return (double)(devmap_bits(a) & devmap_bits(b));
}

static inline double devmap_or(double a, double b) {
  return (double)(devmap_bits(a) | devmap_bits(b));
}

static inline double devmap_xor(double a, double b) {
  return (double)(devmap_bits(a) ^ devmap_bits(b));
}

/* A sum with no closed form. One that is longer than its allowance is sampled. */
typedef struct { double from, samples, stride, allowance, taken, index, total; } devmap_sum;

static inline devmap_sum devmap_open_sum(devmap_sizes *sizes, double from, double count,
                                         double allowance, int height) {
  const double most = devmap_max(round(pow(allowance, 1.0 / height)), 1);
  const double samples = devmap_min(devmap_max(count, 0), most);
  devmap_sum sum = {from, samples, 0, 0, 0, 0, 0};
  if (samples > 0) {
    sum.stride = count / samples;
    sum.allowance = allowance / samples;
  }
  sizes->is_exact &= !(samples < count);
  return sum;
}

/* After the last term, it scales the total up to the whole sum. */
static inline int devmap_next_term(devmap_sum *sum) {
  const double turns = sum->taken * 0.6180339887498949;
  if (sum->taken + 1 > sum->samples) {
    sum->total *= sum->stride;
    return 0;
  }
  sum->index = sum->from + floor((sum->taken + (turns - floor(turns))) * sum->stride);
  sum->taken++;
  return 1;
}

/* The learned factors on each device's time, from one work-group size up to the next band's. */
typedef struct { double from, cpu, gpu; } devmap_band;

static inline const devmap_band *devmap_band_of(const devmap_band *bands, int count, double size) {
  for (; count > 1; count -= count / 2)
    bands += bands[count / 2].from <= size ? count / 2 : 0;
  return bands;
}
#endif

