// Each region that could give other results on the host says why it has no guard.
// RUN: env DEVMAP_OPTIONS=select %clang -O1 %offload_host -Rpass=devmap -fno-caret-diagnostics -c %s -o %t.o 2>&1 \
// RUN:   | grep guarded | sort -t: -k2n | FileCheck %s

int omp_get_thread_num(void), omp_is_initial_device(void), printf(const char *, ...);
float sqrtf(float);
#define LOOP for (int i = 0; i < n; i++)

#pragma omp declare target
float scale;
extern const float elsewhere;
__attribute__((weak)) float replaceable(int i) { return i; }
static const float table[] = {1, 2};
static void set(float *to, float value) { *to = value; }
#pragma omp end declare target

struct Vector { float *data; };

void regions(int n, float *a, float *b, float **rows, long *addresses, struct Vector v) {
  float whole[64], sum = 0;
  // CHECK: obstacles.c:[[#@LINE+1]]:1: remark: regions_l[[#@LINE+1]]: guarded
#pragma omp target teams distribute parallel for map(to : a[:n]) map(from : b[:n]) firstprivate(whole) reduction(+ : sum)
  LOOP set(&b[i], sqrtf(a[i]) * table[i & 1] + whole[i & 63]), sum += a[i];

  // CHECK: _l[[#@LINE+1]]: not guarded: it may write to 'a', which is not copied back
#pragma omp target teams loop map(to : a[:n]) map(from : b[:n])
  LOOP set(i & 1 ? a + i : b + i, 1);
  // CHECK: _l[[#@LINE+1]]: not guarded: it may write to 'a', which is not copied back
#pragma omp target teams loop map(alloc : a[:n])
  LOOP __builtin_memset(a + i, 0, 4);
  // CHECK: _l[[#@LINE+1]]: not guarded: it does not map the data of 'a'
#pragma omp target teams loop
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: 'whole' is in no map clause
#pragma omp target teams loop
  LOOP whole[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: 'a' must be on the device already
#pragma omp target teams loop map(present, tofrom : a[:n])
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: 'a' may be a device pointer
#pragma omp target teams loop is_device_ptr(a)
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it follows a pointer
#pragma omp target teams loop map(rows[:n])
  LOOP rows[i][0] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it follows a pointer
#pragma omp target teams loop map(addresses[:n])
  LOOP *(float *)addresses[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it takes an address for a value
#pragma omp target teams loop map(a[:n], addresses[:n])
  LOOP addresses[i] = (long)a;
  // CHECK: _l[[#@LINE+1]]: not guarded: it {{maps members of a structure|follows a pointer}}
#pragma omp target teams loop map(v.data[:n])
  LOOP v.data[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it uses the variable 'scale'
#pragma omp target teams loop map(a[:n])
  LOOP a[i] = scale;
  // CHECK: _l[[#@LINE+1]]: not guarded: it runs as a task
#pragma omp target teams loop map(a[:n]) nowait
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it runs as a task
#pragma omp target teams loop map(a[:n]) depend(out : a)
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it has an 'if' clause
#pragma omp target teams loop map(a[:n]) if (n > 9)
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it has a 'device' clause
#pragma omp target teams loop map(a[:n]) device(0)
  LOOP a[i] = 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it uses the variable 'elsewhere'
#pragma omp target teams loop map(a[:n])
  LOOP a[i] = elsewhere;
  // CHECK: _l[[#@LINE+1]]: not guarded: it calls 'replaceable'
#pragma omp target teams loop map(a[:n])
  LOOP a[i] = replaceable(i);
  // CHECK: _l[[#@LINE+1]]: not guarded: a variable keeps its value between iterations
#pragma omp target teams distribute parallel for map(a[:n]) firstprivate(sum)
  LOOP set(&sum, 5 * sum + 1), a[i] = sum;
  // CHECK: _l[[#@LINE+1]]: not guarded: a variable keeps its value between iterations
#pragma omp target teams distribute parallel for schedule(dynamic) map(a[:n]) firstprivate(whole)
  LOOP a[i] = whole[i & 63]++;
  // CHECK: _l[[#@LINE+1]]: guarded
#pragma omp target teams distribute parallel for map(a[:n]) firstprivate(sum)
  LOOP {
    float own[4], maybe;
    sum = 0;
    for (int j = 0; j < 4; j++) own[j] = sum += a[i];
    if (i & 1) maybe = own[i & 3];
    a[i] = i & 1 ? maybe : sum;
  }
  // CHECK: _l[[#@LINE+1]]: not guarded: its variables may not fit on the host's stack
#pragma omp target map(a[:n])
  {
    float large[1 << 21];
    LOOP large[i] = a[i];
    LOOP a[i] = large[n - 1 - i];
  }
  // CHECK: _l[[#@LINE+1]]: not guarded: it calls 'omp_is_initial_device'
#pragma omp target teams loop map(a[:n])
  LOOP a[i] = omp_is_initial_device();
  // CHECK: _l[[#@LINE+1]]: not guarded: it calls 'omp_get_thread_num'
#pragma omp target teams distribute parallel for map(a[:n])
  LOOP a[i] = omp_get_thread_num();
  // CHECK: _l[[#@LINE+1]]: not guarded: it calls 'printf'
#pragma omp target
  printf("%d", n);
  // CHECK: _l[[#@LINE+1]]: not guarded: it writes outside its loops
#pragma omp target parallel map(a[:1])
#pragma omp atomic
  a[0] += 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it writes outside its loops
#pragma omp target teams reduction(+ : sum)
  sum += 1;
  // CHECK: _l[[#@LINE+1]]: not guarded: it has no formula, as it has a critical section
#pragma omp target parallel for map(a[:1])
  LOOP {
#pragma omp critical
    a[0] += 1;
  }
}
