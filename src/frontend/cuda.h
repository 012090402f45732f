// NVIDIA's loads and stores with cache hints, which clang 19 lacks. A hint changes no count, and a
// clang that has its own prefers them to these templates.
#define DEVMAP_LOAD(name) \
  template <class T> static __device__ inline T name(const T *from) { return *from; }
#define DEVMAP_STORE(name) \
  template <class T, class V> static __device__ inline void name(T *to, V value) { *to = value; }
DEVMAP_LOAD(__ldca) DEVMAP_LOAD(__ldcg) DEVMAP_LOAD(__ldcs) DEVMAP_LOAD(__ldcv) DEVMAP_LOAD(__ldlu)
DEVMAP_STORE(__stcg) DEVMAP_STORE(__stcs) DEVMAP_STORE(__stwb) DEVMAP_STORE(__stwt)
#undef DEVMAP_LOAD
#undef DEVMAP_STORE
