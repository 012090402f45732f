// What only the running program knows keeps a region on the device, and the results stay the same.
// REQUIRES: offload
// RUN: clang -O1 %offload %s -o %t.plain && %t.plain > %t.expected
// RUN: devmap flags --llvm %llvm --select > %t.flags && clang -O1 @%t.flags %offload %s -o %t
// RUN: env DEVMAP_LOG=1 %t 2> %t.log | diff %t.expected - && FileCheck %s < %t.log
// RUN: %t 2>&1 | diff %t.expected -

// RUN: env DEVMAP_LOG=1 OMP_TARGET_OFFLOAD=MANDATORY %t 2>&1 | FileCheck %s --check-prefix MANDATORY --implicit-check-not ': host'
// MANDATORY: device, as offloading is mandatory
// RUN: env DEVMAP_LOG=1 DEVMAP_MACHINE=epyc-9654+h100-sxm %t 2> %t.other | diff %t.expected -
// RUN: grep ': host' %t.other && not cmp -s %t.log %t.other
// RUN: env DEVMAP_MACHINE=no-such %t 2> %t.log | diff %t.expected -
// RUN: grep -c 'warning: OpenMP regions stay on the device: .*no-such' %t.log | grep -x 1

int printf(const char *, ...);

#pragma omp declare target
int on_device[8] = {1, 2, 3, 4, 5, 6, 7, 8};
#pragma omp end declare target

static void add(int n, int *to, int *from) {
#pragma omp target teams distribute parallel for map(to[:n]) map(to : from[:n])
  for (int i = 0; i < n; i++) to[i] += from[i];
  printf("%d %d\n", to[0], from[0]);
}

static int sum(int n, int *a, int rounds) {
  int total = 0;
#pragma omp target teams distribute parallel for map(to : a[:n], rounds) reduction(+ : total)
  for (int i = 0; i < n; i++)
    for (int round = 0; round < rounds; round++) total += a[i] > round;
  return total;
}

static void iterate(int n, float *a, int rounds) {
#pragma omp target teams distribute parallel for map(a[:n])
  for (int i = 0; i < n; i++) {
    float x = a[i];
    for (int round = 0; round < rounds; round++) x = x * x / 2 + 0.25f;
    a[i] = x;
  }
}

static void gather(int n, int *a, int *table) {
#pragma omp target teams distribute parallel for map(a[:n]) map(to : table[:8]) num_teams(500) thread_limit(256)
  for (int i = 0; i < n; i++) a[i] = table[a[i] % n];
}

static float large[1 << 16];

int main(void) {
  int a[8] = {1}, b[8] = {10};
  // The device has its own copy before the program maps anything.
  // CHECK: add_l{{[0-9]+}}: device, as its data is there
  on_device[0] = 100;
  add(8, a, on_device);
  // CHECK-NEXT: add_l{{[0-9]+}}: host (CPU {{.*}}, GPU {{.*}})
  add(8, a, b);
  // CHECK-NEXT: device, as its data is there
#pragma omp target data map(to : b)
  {
    b[0] = 20;
    add(4, a, b + 0);
  }
  // CHECK-NEXT: host
  add(8, a, b);
  // CHECK-NEXT: device, as two of its maps overlap
  add(8, a, a);
  // CHECK-NEXT: device
  add(0, a, b);
  // CHECK-NEXT: device, as the host's threads are in a parallel region
#pragma omp parallel num_threads(2)
#pragma omp masked
  add(8, a, b);
  // CHECK-NEXT: sum_l{{[0-9]+}}: host
  printf("%d\n", sum(8, a, 3));
  // The host's run time would warn of so many teams.
  // CHECK-NEXT: gather_l{{[0-9]+}}: host
  gather(8, a, b);
  printf("%d %d\n", a[0], a[1]);

  // A variable that is in no clause may be on the device in part.
  // CHECK-NEXT: main_l{{[0-9]+}}: device, as its data is there
  struct { int first, second; } pair = {1, 2};
#pragma omp target enter data map(to : pair.second)
  pair.second = 3;
#pragma omp target map(a[:1])
  a[0] = pair.second;
  printf("%d\n", a[0]);
  // CHECK-NEXT: iterate_l{{[0-9]+}}: host
  iterate(16, large, 4);
  // CHECK-NEXT: iterate_l{{[0-9]+}}: device, as it is faster
  iterate(1 << 16, large, 500);
  printf("%f\n", large[0]);
}
