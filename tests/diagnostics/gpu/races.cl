kernel void neighbour(global float *a, local float *s)
{
    size_t l = get_local_id(0);
    s[l] = a[get_global_id(0)];
    mem_fence(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = s[(l + 1) % get_local_size(0)];  // expect: missing-barrier
}

kernel void mirrored(global float *a)
{
    local float s[256];
    s[get_local_id(0)] = a[get_global_id(0)];
    a[get_global_id(0)] = s[255 - get_local_id(0)];  // expect: missing-barrier
}

kernel void fences_local_only(global float *a, global float *b)
{
    size_t first = get_group_id(0) * get_local_size(0);
    a[get_global_id(0)] = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);  // expect: wrong-fence
    b[get_global_id(0)] = a[first];
}

kernel void stages_in_place(global float *a, local float *s)
{
    size_t first = get_group_id(0) * get_local_size(0), l = get_local_id(0);
    s[l] = a[first + get_local_size(0) - 1 - l];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[first + l] = s[l];
}

kernel void two_barriers(global float *a, local float *s)
{
    s[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_GLOBAL_MEM_FENCE);
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = s[0];
}

kernel void across_groups(global float *a, global float *b)
{
    a[get_global_id(0)] = get_global_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    b[get_global_id(0)] = a[get_global_id(0) + 1];  // expect: data-race
}

kernel void sums(global const int *x, global int *total, global int *last)
{
    *total += x[get_global_id(0)];  // expect: missing-atomic
    last[0] = x[get_global_id(0)];  // expect: data-race
}

kernel void rows_with_a_pitch(global float *a, int width, int pitch, int offset)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < width)
        a[y * pitch + x] = a[offset + y * pitch + x];
}

kernel void fixed_tile(global float *a, local float *s)
{
    int l = get_local_id(1) * 16 + get_local_id(0);
    s[l] = l;
    s[l + 256] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(1) * get_global_size(0) + get_global_id(0)] = s[255 - l];
}

kernel void bitonic_step(global int *a, uint stride)
{
    uint i = get_global_id(0), low = 2 * i - (i & (stride - 1));
    int x = a[low], y = a[low + stride];
    a[low] = min(x, y);
    a[low + stride] = max(x, y);
}

kernel void sorts_a_tile(global int *a)
{
    local int s[64];
    uint l = get_local_id(0);
    s[l] = a[l];
    for (uint j = 32; j > 0; j >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if ((l ^ j) > l && s[l] > s[l ^ j]) {
            int kept = s[l];
            s[l] = s[l ^ j];
            s[l ^ j] = kept;
        }
    }
}

kernel void appends(global int *list, global int *length, global int *winner)
{
    int place = atomic_inc(length);
    list[place] = get_global_id(0);
    if (place == 0)
        *winner = get_global_id(0);
}

kernel void members(global float4 *a)
{
    size_t g = get_global_id(0);
    a[g].x = a[g + 1].y;
}

kernel void one_row_for_each_group(global float *a, local float *row, int width)
{
    row[get_local_id(0)] = a[get_global_id(1) * width + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(1) * width + get_global_id(0)] = row[0];
}

kernel void for_one_group(global int *a, global int *first)
{
    a[get_local_id(0)] += 1;
    if (get_global_id(0) == 0)
        *first = 0;
}

kernel void pattern_in_bits(global float *a, int width, uint pattern)
{
    int y = get_global_id(1), x = 2 * get_global_id(0) + (pattern >> (y & 1) & 1);
    a[y * width + x] = a[(y + 1) * width + x];
}
