// A structure and a reference pass through a call, and end in registers.
// run: --emit ir
// has: call swapped
// run: --emit ir --after inline
// lacks: call
// lacks: $
// count 2: store
struct Pair { float a, b; };

__device__ Pair swapped(const Pair &p) { return {p.b, p.a}; }

__global__ void k(float *x) {
  Pair q = {x[0], x[1]}, p = swapped(q);
  x[0] = p.a;
  x[1] = p.b;
}
