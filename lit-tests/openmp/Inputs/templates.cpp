template <typename T> struct Mix {
  T share;
  T operator()(T a, T b) const { return a + share * (b - a); }
};

template <typename T> void blend(int n, T *a, const T *b, T share) {
  // The call may throw, for all that clang knows.
#pragma omp target teams distribute parallel for map(a[:n]) map(to : b[:n])
  for (int i = 0; i < n; i++) a[i] = Mix<T>{share}(a[i], b[i]);
}

template void blend(int, float *, const float *, float);
template void blend(int, double *, const double *, double);
