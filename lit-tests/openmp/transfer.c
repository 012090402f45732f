// The map clauses tell what is copied, whatever the region touches. Each buffer shows sent/fetched.
// RUN: devmap work %s --json --arg n=100 | %python %S/Inputs/counts.py copies | FileCheck %s

#define COPY for (int i = 0; i < n; i++) b[i] = a[i]

// CHECK: clauses_l{{[0-9]+}} a 1200/1200 b 0/400 unused 64/0{{$}}
void clauses(int n, float *a, float *b, float *unused) {
  int length = (3 * n << 1) / 2;
#pragma omp target teams loop map(a[:length]) map(from : b[:n]) map(to : unused[:16])
  COPY;
}

// A size that the region does not know counts as far as the region reaches, and is a guess.
// RUN: devmap predict %s --arg n=100 | grep 'other_size_l.*guessed counts.*the size of . is unknown'
// RUN: devmap predict %s --arg 'n=100 a=1024 b=2048' | grep 'other_size_l.*transfer 5 KiB, exact counts'
// CHECK: other_size_l{{[0-9]+}} a 400/0 b 400/400{{$}}
void other_size(int n, int size, float *a, float *b) {
#pragma omp target teams loop map(to : a[:size]) map(b[:size])
  COPY;
}

// CHECK: in_data_l{{[0-9]+}} a 0/0 b 0/400{{$}}
// CHECK: in_data_l{{[0-9]+}} a 400/0 b 0/400{{$}}
// CHECK: in_data_l{{[0-9]+}} a 400/0 b 0/400{{$}}
void in_data(int n, float *a, float *b) {
#pragma omp target data map(to : a[:n])
  {
#pragma omp target teams loop map(to : a[:n]) map(from : b[:n])
    COPY;
#pragma omp target teams loop map(always, to : a[:n]) map(from : b[:n])
    COPY;
  }
#pragma omp target teams loop map(to : a[:n]) map(from : b[:n])
  COPY;
}

// CHECK: called_l{{[0-9]+}} a 400/400 b 0/0{{$}}
void called(int n, float *a, float *b) {
#pragma omp target teams loop map(a[:n], b[:n])
  COPY;
}

void caller(int n, float *x, float *y) {
#pragma omp target enter data map(to : x[:n], y[:n])
#pragma omp target exit data map(release : x[:n])
  called(n, x, y);
}

// CHECK: unmapped_l{{[0-9]+}} a 0/0 b 0/0{{$}}
void unmapped(int n, float *a, float *b) {
#pragma omp target teams loop
  COPY;
}

struct Vector { int length; float *data; };

// LLVM 22 copies the pointer too.
// CHECK: member_l{{[0-9]+}} v {{0/0|8/8}} v.data 400/400{{$}}
void member(int n, struct Vector v) {
#pragma omp target teams loop map(v.data[:n])
  for (int i = 0; i < n; i++) v.data[i] = 0;
}
