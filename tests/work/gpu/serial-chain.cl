float step_of(float v) { return sqrt(v) / (v + 1.5f) + 2.0f; }
kernel void carried(global float *a, int n) { float v = a[0]; for (int i = 1; i < n; i++) a[i] = v = step_of(v); }
kernel void reloaded(global float *a, int n) { for (int i = 1; i < n; i++) a[i] = step_of(a[i - 1]); }
kernel void unchained(global float *a, int n) { for (int i = 1; i < n; i++) a[i] = step_of(a[i]); }
