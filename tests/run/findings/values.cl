#ifdef FIXED
#define EITHER(faulty, fixed) fixed
#else
#define EITHER(faulty, fixed) faulty
#endif

// cuf: run --grid 1 --block 4 --arg a=iota:4
kernel void inner_dimension(global int *a) {
    local int tile[4][4];
    int t = get_local_id(0);
    tile[1][t + EITHER(1, 0)] = t;  // finds out-of-bounds: writes `tile[1][4]`, which is out of bounds
    // Only an access makes a subscript wrong.
    local int *end = &tile[1][4];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[t] = end[-1];
}

// cuf: run --grid 1 --block 4 --arg a=iota:4
kernel void unset_in_a_branch(global int *a) {
    int t = get_local_id(0), limit;
    if (t < EITHER(3, 4)) limit = 2;
    if (a[t] > limit) a[t] = 0;  // finds uninitialised-variable: thread 3 of block 0 reads `limit`
}

// cuf: run --grid 1 --block 1 --arg a=zeros:4
kernel void unset_vector(global float4 *a) {
    float4 spare_lanes;
    spare_lanes.EITHER(y, x) = 1;
    *a = spare_lanes;  // finds uninitialised-variable: `spare_lanes`
}

// cuf: run --grid 1 --block 4 --arg a=iota:4
kernel void remainder_by_zero(global uint *a) {
    int t = get_local_id(0);
    a[t] = 9 % (a[t] + EITHER(0, 1));  // finds division-by-zero: divides the integer 9 by zero
}

// cuf: run --grid 1 --block 4 --arg a=iota:4
kernel void signed_sum(global int *a) {
    EITHER(int, uint) sum = INT_MAX - 2;
    sum += a[get_local_id(0)];  // finds integer-overflow: thread 3 of block 0 computes 2147483645 + 3
    a[get_local_id(0)] = sum;
}

// cuf: run --grid 1 --block 128 --arg a=iota:128
kernel void global_fence_for_local(global int *a) {
    local int s[128];
    int t = get_local_id(0);
    s[t] = a[t];
    barrier(EITHER(CLK_GLOBAL_MEM_FENCE, CLK_LOCAL_MEM_FENCE));  // finds wrong-fence: does not order local memory
    a[t] = s[127 - t];
}

// cuf: run --grid 1 --block 128 --arg a=iota:128 --arg b=zeros:128
kernel void local_fence_for_global(global int *a, global int *b) {
    int t = get_local_id(0);
    a[t] += 1;
    barrier(CLK_LOCAL_MEM_FENCE | EITHER(0, CLK_GLOBAL_MEM_FENCE));  // finds wrong-fence: does not order global memory
    b[t] = a[127 - t];
}
