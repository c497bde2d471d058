// Names that mean something to ptxas.
// run:
// has: .visible .entry vprintf_2(
// has: .visible .entry add(
constant int WARP_SZ[2] = {1, 2}, A7[2] = {3, 4}, _[2] = {5, 6}, L1[2] = {7, 8};

kernel void vprintf(global int *x, int i) { printf("%d", WARP_SZ[i] + A7[i] + _[i] + L1[i]); }

kernel void add(global int *ret, int bra) { *ret = bra; }
