template <class T> constexpr bool is_supported = false;

template <class T> struct Policy {
  static __device__ T twice(T x) {
    if constexpr (sizeof(T) == 4) {
      return x + x;
    } else {
      static_assert(is_supported<T>, "only words");
    }
  }
};

__device__ int first(const int *a, int n) {
  int found;
  if ((found = a[n])) return found;
  if (found = a[0]) return found;  // expect: assignment-in-condition
  return 0;
}
