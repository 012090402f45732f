// Each kind of loop is counted as a GPU would run it, at any -O and with or without -g.
// RUN: devmap work %s --json --arg 'n=64 m=64 num_teams=64' | %python %S/Inputs/counts.py flops \
// RUN:   | FileCheck %s
// RUN: %clang -O0 %offload_host -fno-discard-value-names -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: devmap work %t.bc --json --arg 'n=64 m=64 num_teams=64' | %python %S/Inputs/counts.py flops \
// RUN:   | FileCheck %s

int omp_get_team_num(void), omp_get_thread_num(void), omp_get_num_threads(void), omp_get_num_teams(void);

#define ROW(i) for (int j = 0; j < m; j++) a[i * m + j] *= 3

// CHECK: combined_l[[#@LINE+2]] exact 4096
void combined(int n, int m, float *a) {
#pragma omp target teams distribute parallel for map(a[:n * m])
  for (int i = 0; i < n; i++) ROW(i);
}

// CHECK: generic_l[[#@LINE+2]] exact 4096
void generic(int n, int m, float *a) {
#pragma omp target teams loop map(a[:n * m])
  for (int i = 0; i < n; i++) ROW(i);
}

// CHECK: collapsed_l[[#@LINE+2]] exact 4096
void collapsed(int n, int m, float *a) {
#pragma omp target teams distribute parallel for simd collapse(2) map(a[:n * m])
  for (int i = 0; i < n; i++) ROW(i);
}

// CHECK: stepped_l[[#@LINE+2]] exact 2048
void stepped(unsigned long n, int m, float *a) {
#pragma omp target teams distribute parallel for dist_schedule(static, 8) schedule(static, 2) map(a[:n * m])
  for (unsigned long i = 1; i < n; i += 2) ROW(i);
}

// CHECK: dynamic_l[[#@LINE+2]] exact 4096
void dynamic(int n, int m, float *a) {
#pragma omp target teams distribute parallel for schedule(dynamic) map(a[:n * m])
  for (int i = 0; i < n; i++) ROW(i);
}

// One work-item adds the sum to the result.
// CHECK: reduced_l[[#@LINE+3]] exact 65
float reduced(int n, float *a) {
  float sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) map(to : a[:n])
  for (int i = 0; i < n; i++) sum += a[i];
  return sum;
}

// CHECK: nested_l[[#@LINE+2]] exact 4096
void nested(int n, int m, float *a) {
#pragma omp target teams distribute thread_limit(32) map(a[:n * m])
  for (int i = 0; i < n; i++) {
#pragma omp parallel for
    ROW(i);
  }
}

// CHECK: teams_alone_l[[#@LINE+2]] exact 4096
void teams_alone(int n, int m, float *a) {
#pragma omp target teams distribute map(a[:n * m])
  for (int i = 0; i < n; i++) ROW(i);
}

// CHECK: by_hand_l[[#@LINE+2]] exact 2048
void by_hand(int n, float *a) {
#pragma omp target teams num_teams(n) thread_limit(32) map(a[:2048])
#pragma omp parallel
  a[omp_get_team_num() * omp_get_num_threads() + omp_get_thread_num()] *= 3;
}

// What a team does between its parallel loops counts once: 64 additions and one product for each row.
// CHECK: team_work_l[[#@LINE+2]] exact 8256
void team_work(int n, int m, float *a) {
#pragma omp target teams distribute map(a[:n * m])
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int j = 0; j < m; j++) sum += a[i * m + j];
    float scale = 5 * sum;
#pragma omp parallel for
    for (int j = 0; j < m; j++) a[i * m + j] *= scale;
  }
}

// The threads need the team's integer, so each of them is counted as loading it.
// CHECK: team_integer_l[[#@LINE+2]] guessed 4096
void team_integer(int n, int m, float *a, int *factors) {
#pragma omp target teams distribute map(a[:n * m], factors[:n])
  for (int i = 0; i < n; i++) {
    int factor = factors[i];
#pragma omp parallel for
    for (int j = 0; j < m; j++) a[i * m + j] *= factor;
  }
}

// CHECK: strided_l[[#@LINE+2]] exact 4096
void strided(int n, int m, float *a) {
#pragma omp target teams num_teams(4) thread_limit(8) map(a[:n * m])
#pragma omp parallel
  for (int i = 8 * omp_get_team_num() + omp_get_thread_num(); i < n; i += 8 * omp_get_num_teams()) ROW(i);
}

// Neither an `if` clause nor an array's extent is a value that must be given.
// CHECK: extents_l[[#@LINE+2]] exact 4096
void extents(int n, int m, float a[n][m]) {
#pragma omp target teams distribute parallel for collapse(2) map(a[:n][:m]) if (n > 5)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i][j] *= 3;
}

// A loop that only works on integers has a work-item for each iteration too.
// RUN: devmap predict %s --arg n=1000 | grep 'integers_l.* global 1000,'
long integers(int n) {
  long sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += i * i ^ i >> 3;
  return sum;
}

// RUN: devmap predict %s --parallel-for | FileCheck %s --check-prefix LOOP
// RUN: devmap predict %s | not grep plain
// LOOP: plain_l[[#@LINE+2]]: {{.*}} with n = {{.*}}, m = {{.*}}; GPU from
void plain(int n, int m, float *a, float *b) {
#pragma omp parallel for
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i] += __builtin_sinf(a[i] + b[j]);
}
