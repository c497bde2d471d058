// cuf: run --arg n=32
kernel void matmul(int n, global const float *a, global const float *b, global float *c) {
    local float left[16][16], right[16][16];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        left[y][x] = a[row * n + start + x];
        right[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// cuf: run --grid 3 --block 64 --arg older=256 --arg newer=256
kernel void scan(global const int *in, global int *out, local int *older, local int *newer) {
    int t = get_local_id(0);
    older[t] = in[get_global_id(0)];
    for (int distance = 1; distance < get_local_size(0); distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        newer[t] = older[t] + (t >= distance ? older[t - distance] : 0);
        local int *spare = older;
        older = newer, newer = spare;
    }
    out[get_global_id(0)] = older[t];
}

// cuf: run --grid 4 --block 64 --arg bins=zeros:16 --arg largest=zeros:1
kernel void histogram(global const uchar *data, global int *bins, global uint *largest) {
    local int counts[16];
    int t = get_local_id(0);
    if (t < 16) counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[data[get_global_id(0)]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (t < 16) {
        atomic_add(&bins[t], counts[t]);
        atomic_max(largest, counts[t]);
    }
}

// cuf: run --grid 2,3,2 --block 4,2,3 --arg weights=0.5,0.25,0.125
kernel void stencil(global const float *u, global float *v, constant float *weights) {
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    size_t nx = get_global_size(0), ny = get_num_groups(1) * get_local_size(1), i = (z * ny + y) * nx + x;
    v[i] = weights[0] * u[x ? i - 1 : i] + weights[1] * u[y ? i - nx : i] + weights[2] * u[z ? i - nx * ny : i];
}
