// Parameter packs, generic lambdas, and templates as arguments.
#include <hip/hip_runtime.h>
#include <utility>

template <class T> __device__ T total(T x) { return x; }
template <class T, class... Rest> __device__ T total(T x, Rest... rest) { return x + 2 * total(rest...); }
template <class... Ts> __device__ int count(const Ts &...) { return sizeof...(Ts); }

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void recursion(int *r) {
    r[0] = total(1), r[1] = total(1, 2.5, 'a'), r[2] = count(), r[3] = count(r, 1.f, r[0]);
}

template <class... Ts> __device__ int from_left(Ts... xs) { return (... - xs); }
template <class... Ts> __device__ int from_right(Ts... xs) { return (xs - ...); }
template <class... Ts> __device__ int seeded(Ts... xs) { return (100 - ... - xs) * 1000 + ((2 * xs) - ... - 7); }
template <class... Ts> __device__ bool all_set(Ts... xs) { return (xs && ...); }
template <class... Ts> __device__ void bump(int by, Ts &...xs) { ((xs += by++), ...); }

// cuf: run --grid 1 --block 1 --arg r=zeros:8
__global__ void folds(int *r) {
    r[0] = from_left(9, 4, 2), r[1] = from_right(9, 4, 2), r[2] = seeded(9, 4, 2);
    r[3] = all_set(), r[4] = all_set(1, 0, 1);
    bump(1);
    bump(5, r[5], r[6], r[7]);
}

template <int... N> __device__ int pick(int i) {
    const int table[] = {N * N...};
    return table[i] + sizeof...(N);
}
template <size_t... I> __device__ void spread(int *r, std::index_sequence<I...>) { ((r[I] = 10 * I + 1), ...); }

// cuf: run --grid 1 --block 1 --arg r=zeros:5
__global__ void values(int *r) {
    spread(r, std::make_index_sequence<4>());
    r[4] = pick<3, 5, 7>(r[0]);
}

template <class... Ts> struct Tuple {
    __device__ double sum() const { return 0; }
};
template <class Head, class... Rest> struct Tuple<Head, Rest...> {
    Head head;
    Tuple<Rest...> rest;
    __device__ Tuple(Head h, Rest... r) : head(h), rest(r...) {}
    __device__ double sum() const { return head + 10 * rest.sum(); }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void tuple(double *r) {
    Tuple<int, double, char> t(1, 2.5, 3);
    r[0] = t.sum(), r[1] = sizeof t;
}

template <class F, class... Args> __device__ auto apply(F f, Args &&...args) { return f(std::forward<Args>(args)...); }

// cuf: run --grid 1 --block 1 --arg r=zeros:6
__global__ void generic_lambdas(float *r) {
    int calls = 0;
    auto half = [&](auto x) { ++calls; return x / 2; };
    auto add_to = [](auto &sum, const auto &x) { sum += x; };
    r[0] = half(7), r[1] = half(7.f), r[2] = apply(half, 9.0);
    add_to(r[3], 2);
    apply(add_to, r[3], 0.25);
    r[4] = calls;
    r[5] = [](auto *p, int i) -> int { return p[i]; }(r, 1);
}

template <int N, class F> __device__ void unrolled(F f) {
    if constexpr (N > 0) {
        unrolled<N - 1>(f);
        f(std::integral_constant<int, N - 1>());
    }
}

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void constant_arguments(int *r) {
    unrolled<3>([=](auto i) { r[i] = pick<decltype(i)::value, 4>(0); });
}

template <class T> struct Larger { __device__ T operator()(T a, T b) const { return a < b ? b : a; } };
template <class T> struct Product { __device__ T operator()(T a, T b) const { return a * b; } };
template <int N, template <class> class Op> struct Steps {
    static __device__ int of(int x) { return Op<int>()(x, Steps<N - 1, Op>::of(x + 1)); }
};
template <template <class> class Op> struct Steps<0, Op> { static __device__ int of(int x) { return x; } };
template <template <class> class Op = Product, class T> __device__ T combine(T a, T b) { return Op<T>()(a, b); }

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void template_arguments(int *r) {
    r[0] = combine<Larger>(3, 4), r[1] = combine(3, 4), r[2] = Steps<3, Product>::of(2);
}
