void set(float *x) { *x = 1.0f; }
float get(const float *x) { return *x; }

__kernel void wrong(__global float *out, int n)
{
    float sum, x, y;
    int i = get_global_id(0), k;
    for (int j = 0; j < n; j++)
        sum += j;  // expect: unset-value
    if (n > 4)
        x = 1.0f;
    out[i] = sum + x;  // expect: unset-value
    out[i] += get(&y);  // expect: unset-value
    out[i] += k;  // expect: unset-value
}

__kernel void right(__global float *out, int n)
{
    float x, y, z, whole, last, off;
    float4 v;
    int i = get_global_id(0);
    if (n > 4)
        x = 1.0f;
    set(&y);
    z = n > 4 ? x : fract(y, &whole);
    for (int j = 0; j < n; j++)
        last = j;
    v.x = 1.0f;
#ifdef OTHER_BUILD
    off = 1.0f;
#endif
    out[i] = z + last + v.x + off + sizeof(x);
}
