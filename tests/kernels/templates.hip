// Templates of classes, functions and variables, and the standard library's that kernels use.
#include <hip/hip_runtime.h>
#include <complex>
#include <limits>
#include <type_traits>
#include <utility>

template <class T, int N = 3> struct Pack {
    T v[N];
    static constexpr int size = N;
    __device__ T &operator[](int i) { return v[i]; }
    __device__ T sum() const;
    template <class U> __device__ U first_as() const { return U(v[0]); }
};
template <class T, int N> __device__ T Pack<T, N>::sum() const {
    T s = 0;
    for (T x : v) s += x;
    return s;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void class_template(int *r) {
    Pack<int> a = {{1, 2, 3}};
    Pack<float, 2> b{{1.5f, 2.5f}};
    a[1] = 10;
    r[0] = a.sum(), r[1] = b.sum(), r[2] = sizeof a, r[3] = Pack<char, 7>::size + b.size;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void member_template(int *r) {
    Pack<float, 1> p = {{2.75f}};
    r[0] = p.first_as<int>() * 10, r[1] = p.template first_as<double>() * 10;
}

template <class T, int N> __device__ int length(const Pack<T, N> &) { return N * sizeof(T); }
template <class T, int N> __device__ int length(T (&)[N]) { return -N; }

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void deduced_from_class(int *r) {
    Pack<double, 5> p;
    short list[4];
    r[0] = length(p), r[1] = length(list);
}

template <class T, class U> struct Which { static const int value = 0; };
template <class T> struct Which<T, T> { static const int value = 1; };
template <class T, class U> struct Which<T *, U> { static const int value = 2; };
template <class T> struct Which<T *, T *> { static const int value = 3; };
template <> struct Which<int, float> { static const int value = 4; };

// cuf: run --grid 1 --block 1 --arg r=zeros:6
__global__ void specializations(int *r) {
    r[0] = Which<int, char>::value, r[1] = Which<int, int>::value, r[2] = Which<int *, int>::value;
    r[3] = Which<int *, int *>::value, r[4] = Which<int, float>::value, r[5] = Which<const int, int>::value;
}

template <int N> struct Factorial { enum { value = N * Factorial<N - 1>::value }; };
template <> struct Factorial<0> { enum { value = 1 }; };
template <int N> __device__ int unrolled(int x) { return x * N + unrolled<N - 1>(x); }
template <> __device__ int unrolled<0>(int) { return 1000; }

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void recursive_template(int *r) {
    r[0] = Factorial<6>::value, r[1] = unrolled<4>(3);
}

template <class T> __device__ T made(int) { return 1; }
template <> __device__ float made(int x) { return x + 0.5f; }
template <> __device__ long made<long>(int x) { return -x; }

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void function_specializations(int *r) {
    r[0] = made<int>(7), r[1] = made<float>(7) * 2, r[2] = made<long>(7), r[3] = made<long long>(7);
}

template <class T> struct Wide { using type = T; };
template <> struct Wide<short> { using type = long; };
template <class T> using wide_t = typename Wide<T>::type;
template <class T> __device__ int wide_size() { typename Wide<T>::type x; return sizeof x; }

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void member_types(int *r) {
    r[0] = wide_size<short>(), r[1] = wide_size<char>(), r[2] = sizeof(wide_t<short>), r[3] = sizeof(Wide<int>::type);
}

template <class T> constexpr T third = T(10) / 3;
template <> constexpr char third<char> = 9;

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void variable_template(int *r) {
    r[0] = third<int> * 30, r[1] = third<float> * 30, r[2] = third<char>;
}

__device__ int kind(long) { return 1; }
__device__ int kind(long long) { return 2; }
__device__ int kind(unsigned long) { return 3; }
__device__ int kind(unsigned long long) { return 4; }
__device__ int kind(char) { return 5; }
__device__ int kind(signed char) { return 6; }

// cuf: run --grid 1 --block 1 --arg r=zeros:8
__global__ void long_and_long_long(int *r) {
    long a = 1;
    long long b = 2;
    r[0] = kind(a + 1), r[1] = kind(b + 1), r[2] = kind(a + b), r[3] = kind(sizeof a + b);
    r[4] = kind(a ? 1UL : 2), r[5] = kind('a'), r[6] = kind((signed char)1), r[7] = kind(-b);
}

template <class T> __device__ typename std::enable_if<std::is_integral<T>::value, int>::type sort_of(T) { return 1; }
template <class T> __device__ std::enable_if_t<std::is_floating_point_v<T>, int> sort_of(T) { return 2; }
template <class T, std::enable_if_t<std::is_pointer_v<T>, int> = 0> __device__ int sort_of(T) { return 3; }

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void enabled_overloads(int *r) {
    r[0] = sort_of(1u), r[1] = sort_of(1.0), r[2] = sort_of(r);
}

// cuf: run --grid 1 --block 1 --arg r=zeros:6
__global__ void traits(int *r) {
    r[0] = std::is_same<int, int>::value, r[1] = std::is_same_v<long, long long>;
    r[2] = std::is_signed_v<float> + 2 * std::is_unsigned_v<size_t>, r[3] = std::make_unsigned_t<signed char>(-1);
    r[4] = sizeof(std::conditional_t<(1 > 2), char, double>), r[5] = std::is_same_v<std::decay_t<const int &>, int>;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void integer_limits(int *r) {
    r[0] = std::numeric_limits<int>::max(), r[1] = std::numeric_limits<short>::min();
    r[2] = std::numeric_limits<unsigned char>::max(), r[3] = std::numeric_limits<long long>::lowest() >> 40;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void real_limits(double *r) {
    r[0] = std::numeric_limits<float>::max(), r[1] = std::numeric_limits<double>::epsilon() * 1e16;
    r[2] = std::numeric_limits<float>::min() * 1e38, r[3] = std::numeric_limits<float>::infinity() > 1e300;
}

__device__ int tagged(std::true_type) { return 1; }
__device__ int tagged(std::false_type) { return 2; }
template <class T> __device__ int by_size() {
    if constexpr (sizeof(T) > 4) return 8;
    else return tagged(std::is_integral<T>());
}

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void tag_dispatch(int *r) {
    r[0] = by_size<int>(), r[1] = by_size<float>(), r[2] = by_size<double>();
}

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void pairs(int *r) {
    std::pair<int, float> p(1, 2.5f);
    auto q = std::make_pair(3, 4);
    std::swap(q.first, p.first);
    r[0] = p.first, r[1] = p.second * 2, r[2] = q.first + q.second;
}

constexpr int log2_of(unsigned n) {
    int bits = 0;
    while (n >>= 1) ++bits;
    return bits;
}
constexpr int width(int code) {
    switch (code) {
    case 0:
    case 1: return 2;
    case 2: code += 3;
    default: break;
    }
    return code;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void constexpr_functions(int *r) {
    char a[log2_of(1000)], b[width(1)], c[width(2)];
    r[0] = sizeof a, r[1] = sizeof b, r[2] = sizeof c, r[3] = Factorial<width(4)>::value;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void complex_arithmetic(double *r) {
    std::complex<double> a(1, 2), b(3, -4);
    auto c = a * b + 2.0 * conj(a) - a / b;
    r[0] = c.real(), r[1] = c.imag(), r[2] = std::abs(b), r[3] = std::norm(a);
}

template <class T> __device__ int measured(T x) { return measure(x); }
namespace shapes {
struct Square { int side; };
__device__ int measure(Square s) { return s.side * s.side; }
}
namespace figures = shapes;

// cuf: run --grid 1 --block 1 --arg r=zeros:1
__global__ void found_by_arguments(int *r) {
    r[0] = measured(figures::Square{7});
}
