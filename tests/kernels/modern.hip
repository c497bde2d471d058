// Inheritance, conversions, lambdas and the statements of C++17.
#include <hip/hip_runtime.h>
#include <initializer_list>

struct Base {
    int a = 1, b = 2;
    __device__ int both() const { return a * 10 + b; }
};
struct Derived : Base {
    int b;
    __device__ Derived(int x) : b(x) { a = 5; }
    __device__ int all() const { return both() * 100 + b * 10 + Base::b; }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void inherited(int *r) {
    Derived d(3);
    r[0] = d.all(), r[1] = d.b, r[2] = sizeof d;
}

struct Count { double n; __device__ Count(double n) : n(n) {} };
struct Both : Count, Base { __device__ Both() : Count(4), Base() { b = 9; } };
__device__ int through(const Base *p) { return p->both(); }
__device__ int referred(Base &base) { return ++base.a; }

// cuf: run --grid 1 --block 1 --arg r=zeros:5
__global__ void second_base(int *r) {
    Both x;
    Base sliced = x;
    r[0] = through(&x), r[1] = referred(x), r[2] = x.a + x.n, r[3] = sliced.both(), r[4] = sizeof x;
}

template <class Self> struct Doubler {
    __device__ int twice() const { return 2 * static_cast<const Self *>(this)->get(); }
};
struct Seven : Doubler<Seven> {
    int v = 7;
    __device__ int get() const { return v; }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void empty_base(int *r) {
    r[0] = Seven().twice(), r[1] = sizeof(Seven);
}

struct Outside {
    int *at;
    __device__ Outside(int *at, int start = 3);
    __device__ ~Outside();
    __device__ void add(int x);
    __device__ static int halved(int x);
};
__device__ Outside::Outside(int *at, int start) : at(at) { *at = start; }
__device__ Outside::~Outside() { *at *= 10; }
__device__ void Outside::add(int x) { *at += halved(x); }
__device__ int Outside::halved(int x) { return x / 2; }

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void defined_outside(int *r) {
    Outside o(r);
    o.add(8);
    r[1] = Outside::halved(30) + o.halved(2);
}

struct Number {
    int v;
    __device__ operator int() const { return v + 1; }
};
struct Flag {
    int v;
    __device__ explicit operator bool() const { return v > 2; }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:6
__global__ void conversions(int *r) {
    Number n{1};
    float f = n;
    r[0] = n, r[1] = n * 3 + f, r[2] = -n, r[3] = Flag{3} ? 1 : 0, r[4] = !Flag{1}, r[n + 3] = (long)n;
}

template <class T> struct Money {
    T cents;
    friend __device__ Money operator+(Money a, Money b) { return Money{a.cents + b.cents}; }
    friend __device__ int worth(Money m) { return m.cents / 100; }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:1
__global__ void friends(int *r) {
    Money<long> a{250}, b{175};
    r[0] = worth(a + b);
}

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void capture_by_reference(int *r) {
    int total = 0, list[3] = {1, 2, 3};
    auto add = [&](int i) { total += list[i]; return total; };
    add(0), add(2);
    r[0] = total, r[1] = add(1);
}

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void capture_by_copy(int *r) {
    int x = 1, list[2] = {5, 6};
    const int step = 10;
    auto before = [=]() -> long { return x + list[1] + step; };
    auto counter = [x, twice = 2 * x]() mutable { return x += twice; };
    x = 100, list[1] = 0;
    counter();
    r[0] = before(), r[1] = counter(), r[2] = x;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:2
__global__ void nested_lambdas(int *r) {
    int a = 1, b = 2;
    auto outer = [&, a](int i) { return [&](int j) { return (b += a) + i * j; }(3); };
    r[0] = outer(4), r[1] = b;
}

struct Scaled {
    int factor;
    __device__ int one(int x) const { return x * factor; }
    __device__ int two(int x) const { return [this, x] { return one(x) + factor + this->factor; }(); }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:1
__global__ void capture_of_this(int *r) {
    r[0] = Scaled{3}.two(5);
}

template <class F> __device__ void each(int n, F &&f) {
    for (int i = 0; i < n; i++) f(i);
}

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void lambda_as_argument(int *r) {
    int calls = 0;
    auto count = [&calls](int) { calls++; };
    each(3, [=](int i) { r[i] = i * i; });
    each(5, count);
    r[3] = calls;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:1
__global__ void range_over_array(int *r) {
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, sum = 0;
    for (auto &row : grid)
        for (int &x : row) x *= 2;
    for (const auto x : grid[1]) {
        if (x == 10) continue;
        sum += x;
    }
    for (int step : {100, 1000}) sum += step;
    r[0] = sum;
}

struct Steps {
    int at, last;
    __device__ Steps begin() const { return *this; }
    __device__ Steps end() const { return Steps{last, last}; }
    __device__ int operator*() const { return at; }
    __device__ void operator++() { at += 2; }
    __device__ bool operator!=(const Steps &other) const { return at < other.at; }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:6
__global__ void range_over_class(int *r) {
    for (auto i : Steps{1, 6}) r[i] = i;
}

// cuf: run --grid 1 --block 1 --arg r=zeros:3
__global__ void if_with_initializer(int *r) {
    if (int x = r[0] + 3; x > 5) r[0] = 1;
    else r[0] = x;
    if (int y = r[0] - 3) r[1] = 1;
    else r[1] = y + 20;
    switch (int z = r[0]; z + 1) {
    case 4: r[2] = z;
    }
}

struct Range { int low; float high; };
__device__ auto range_of(int x) { return Range{x, x * 2.5f}; }

// cuf: run --grid 1 --block 1 --arg r=zeros:4
__global__ void structured_bindings(int *r) {
    auto [low, high] = range_of(2);
    int list[2] = {1, 2};
    auto &[first, second] = list;
    auto [kept, other] = list;
    second = 9;
    r[0] = low, r[1] = high, r[2] = list[1] + first, r[3] = other + kept;
}

struct Handle {
    Base *to;
    __device__ Base *operator->() const { return to; }
};

// cuf: run --grid 1 --block 1 --arg r=zeros:1
__global__ void arrow_operator(int *r) {
    Base b;
    Handle h{&b};
    h->a = 4;
    r[0] = h->both();
}

struct Span { int first, count; };
__device__ int last_of(const Span &span, Span steps) { return span.first + span.count * steps.first + steps.count; }

// cuf: run --grid 1 --block 2 --arg r=zeros:2
__global__ void lists_as_arguments(int *r) {
    int i = threadIdx.x;
    r[i] = last_of({i + 3, 4}, {10, i}) + last_of({}, {1, 2});
}
