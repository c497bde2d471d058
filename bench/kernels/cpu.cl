// Five of the kernels on which run.py times the CPU device. The tests have the sixth.

kernel void stencil(int n, global const float *a, global float *b) {
    int i = get_global_id(0), j = get_global_id(1), at = j * n + i;
    if (i > 0 && i < n - 1 && j > 0 && j < n - 1)
        b[at] = 0.25f * (a[at - 1] + a[at + 1] + a[at - n] + a[at + n]);
}

kernel void reduction(int n, global const float *x, global float *partial) {
    local float sums[256];
    int t = get_local_id(0), i = get_global_id(0);
    sums[t] = i < n ? x[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int gap = get_local_size(0) / 2; gap > 0; gap /= 2) {
        if (t < gap) sums[t] += sums[t + gap];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) partial[get_group_id(0)] = sums[0];
}

kernel void histogram(int n, global const float *x, global int *bins) {
    local int own[256];
    int t = get_local_id(0);
    own[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        atomic_inc(&own[(int)(x[i] * 256)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[t], own[t]);
}

kernel void mandelbrot(int n, global int *counts) {
    int i = get_global_id(0), j = get_global_id(1), k = 0;
    float2 c = (float2)(3.0f * i / n - 2, 2.0f * j / n - 1), z = 0;
    for (; k < 100 && z.x * z.x + z.y * z.y < 4; k++)
        z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    counts[j * n + i] = k;
}

kernel void rates(int n, global const float *x, global float *rate) {
    int i = get_global_id(0);
    if (i >= n) return;
    float t = 1 + x[i];
    rate[i] = exp(0.7f * log(t) - 3 / t) * sin(5 * t) + sqrt(t) * pow(t, 1.3f) * cos(t);
}
