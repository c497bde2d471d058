// run: --kernel no_body
// status: 1
// has: a call to `elsewhere`, which has no body here, cannot be compiled
// run: --kernel too_much_shared
// status: 1
// has: `b` brings static shared memory to 65536 bytes
// run: --kernel too_much_private
// status: 1
// has: `t` brings a thread's own memory to 4000000 bytes
// run: --kernel nowhere
// status: 2
// has: no kernel `nowhere`; it has no_body (line 15), too_much_shared (line 17)
__device__ int elsewhere(int);

__global__ void no_body(int *x) { *x = elsewhere(1); }

__global__ void too_much_shared(int *x) {
  __shared__ int a[8192], b[8192];
  *x = a[*x] + b[*x];
}

__global__ void too_much_private(int *x) {
  int t[1000000];
  t[x[0]] = 1;
  *x = t[x[1]];
}
