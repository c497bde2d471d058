kernel void reverse(global float *a)
{
    local float tile[64];
    tile[get_local_id(0)] = a[get_global_id(0)];  // expect: out-of-bounds
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[0];
}

kernel void clear(global float *a, int n)
{
    a[get_global_id(0)] = 0;  // expect: missing-guard
}

kernel void guarded(global float *a, int n)
{
    if (get_global_id(0) < n) a[get_global_id(0)] = 0;
}

kernel void whole(int n) { if (get_global_id(0) < n) barrier(CLK_LOCAL_MEM_FENCE); }
kernel void ragged(int n) { if (get_global_id(0) < n) barrier(CLK_LOCAL_MEM_FENCE); }  // expect: divergent-barrier
