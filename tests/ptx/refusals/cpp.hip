// run: --kernel bit_field
// status: 1
// has: a bit-field that is packed, aligned or in a derived class
// run: --kernel base
// status: 1
// has: a virtual base class in `Derived`
// run: --kernel virtual_member
// status: 1
// has: `virtual`, which cuf does not follow, in `Shape`
// run: --kernel hidden_field
// status: 1
// has: what starts with `FIELDS(x, y)` in `Generated`
// run: --kernel empty_member
// status: 1
// has: the attribute `no_unique_address` in `Shared`
// run: --kernel cleanup
// status: 1
// has: the attribute `cleanup`
// run: --kernel lowered_alignment
// status: 1
// has: the type `Loose`
// run: --kernel other_byte_order
// status: 1
// has: `#pragma scalar_storage_order big endian` in `Wire`
// run: --kernel moved
// status: 1
// has: the move constructor of `Owner`
// run: --kernel case_range
// status: 1
// has: a range of `case` values
// run: --kernel hidden_case
// status: 1
// has: `CASE`, which is not declared
// run: --kernel hidden_label
// status: 1
// has: a jump to `inside`
// run: --kernel lambda
// status: 1
// has: the call of `twice`
// run: --kernel class_template
// status: 1
// has: the type `Pack<Owner>`
// run: --kernel first_use
// status: 1
// has: `WIDTH`, which is not declared (give it with `-D WIDTH=...`)
// run: --kernel second_use
// status: 1
// has: `WIDTH`, which is not declared
// run: --kernel pointee
// status: 1
// has: the type `Pack<Owner, Count>`
// run: --kernel extended
// status: 1
// has: the size of `long double`
// run:
// status: 1
// lacks: this expression
// lacks: this statement
#include <hip/hip_runtime.h>

struct __attribute__((packed)) Bits { unsigned low : 3; };
__global__ void bit_field(Bits *x) { x->low = 1; }

struct Base { int a; };
struct Derived : virtual Base { int b; };
__global__ void base(int *x) { Derived d; *x = sizeof d; }

struct Shape { int sides; virtual __device__ int area() { return 0; } };
__global__ void virtual_member(int *x) { *x = sizeof(Shape); }

struct Generated { FIELDS(x, y); int last; };
__global__ void hidden_field(Generated *x) { x->last = 1; }

struct Empty {};
struct Shared { [[no_unique_address]] Empty e; int i; };
__global__ void empty_member(Shared *x) { x->i = 1; }

__device__ void release(int *);
__global__ void cleanup(int *x) { int held __attribute__((cleanup(release))) = *x; }

typedef int Loose __attribute__((aligned(1)));
__global__ void lowered_alignment(int *x) { Loose l = *x; }

#pragma scalar_storage_order big-endian
struct Wire { int length; };
#pragma scalar_storage_order default
__global__ void other_byte_order(Wire *x) { x->length = 1; }

struct Owner {
    int v;
    __device__ Owner(int v) : v(v) {}
    __device__ Owner(Owner &&o) : v(o.v) { o.v = 0; }
};
__device__ Owner pass(Owner o) { return o; }
__global__ void moved(int *x) { *x = pass(Owner(1)).v; }

__global__ void case_range(int *x) { switch (*x) { case 0 ... 2: *x = 1; } }
__global__ void hidden_case(int *x) { switch (*x) { case 0: break; CASE(1); *x = 2; } }
__global__ void hidden_label(int *x) {
    int list[1] = {};
    if (*x) goto inside;
    return;
    try { inside: *x = list[0]; } catch (...) {}
}

__global__ void lambda(int *x) { auto twice = [&](auto... i) { return 2; }; *x = twice(1); }

struct Count { int n; }; template <class... Ts> struct Pack : Ts... { int v[2]; };
__global__ void class_template(int *x) { Pack<Owner> p; *x = p.v[0]; }
__global__ void pointee(Pack<Owner, Count> *x) { x[1] = x[0]; }

__global__ void first_use(int *x) { *x = WIDTH; }
__global__ void second_use(int *x) { *x = WIDTH + 1; }

__global__ void extended(int *x) { *x = sizeof(1.0L); }
