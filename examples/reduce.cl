// Each work-group adds up its part of x.
// cuf: run --grid 4 --block 64 --arg x=ones:256 --arg sums=zeros:4 --arg partial=256
__kernel void group_sums(__global const float *x, __global float *sums, __local float *partial)
{
    size_t l = get_local_id(0);
    partial[l] = x[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (l < step)
            partial[l] += partial[l + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0)
        sums[get_group_id(0)] = partial[0];
}
