#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// cuf: run --arg n=1000
kernel void saxpy(int n, float a, global const float *x, global float *y) {
    int i = get_global_id(0);
    if (i < n) y[i] = a * x[i] + y[i];
}

// cuf: run --grid 1 --block 64
kernel void integers(global const int *in, global long *out) {
    int i = get_global_id(0), a = in[i] * 123456791 - i * 7654321, b = in[i] - 8;
    uint u = a;
    global long *o = out + 24 * i;
    o[0] = a / (b | 1), o[1] = a % (b | 1), o[2] = u / 7, o[3] = a >> b, o[4] = u >> i;
    o[5] = mul_hi(a, a), o[6] = mad_sat(a, b, a), o[7] = add_sat((char)a, (char)(b * 20));
    o[8] = sub_sat((ushort)a, (ushort)(u >> 9)), o[9] = rotate(u, (uint)i), o[10] = clz(u >> i);
    o[11] = popcount((long)a), o[12] = abs_diff(a, b), o[13] = hadd(a, a - b), o[14] = rhadd(u, ~u >> 1);
    o[15] = upsample((short)a, (ushort)b), o[16] = mul24(b, i), o[17] = clamp(a, -1000, 1 << 30);
    o[18] = convert_uchar_sat(b * 40), o[19] = convert_int_rtn(b * 0.3f), o[20] = bitselect(a, b, i);
    o[21] = (long)a * a / 1000003, o[22] = mul_hi((ulong)a, (ulong)u << 20), o[23] = (char)a * (uchar)b;
}

// cuf: run --grid 2 --block 32
kernel void vectors(global const float4 *in, global float4 *out, global int *flags, float2 shift) {
    int i = get_global_id(0);
    float4 v = in[i], w = (float4)(v.zw + shift, v.x, 1);
    float3 n = normalize(cross(v.xyz, w.xyz));
    w.odd = select(v.lo, v.hi, v.lo < v.hi);
    out[i] = mix(v, w, 0.25f) + (float4)(n, dot(v, w)) * (v > 0.5f ? 2.0f : length(w));
    int8 wide = (int8)(convert_int4_rte(v * 100), v < w);
    vstore3(shuffle(wide, (uint4)(7, 0, 5, 2)).xyz + any(wide.hi) + as_uchar4(wide.s1).x, i, flags);
}

// cuf: run --grid 2 --block 32
kernel void library(global const float *in, global float *single, global double *twice) {
    int i = get_global_id(0), exponent;
    float x = in[i] + 0.125f, cosine, whole;
    global float *s = single + 12 * i;
    s[0] = exp(x) * log(x), s[1] = sincos(1000 * x, &cosine), s[2] = cosine, s[3] = pow(x, 2.5f);
    s[4] = atan2(x, -0.5f), s[5] = fract(8 * x, &whole) + whole, s[6] = frexp(x, &exponent) + exponent;
    s[7] = erf(x), s[8] = tgamma(4 * x), s[9] = fmod(64 * x, 0.75f), s[10] = smoothstep(0.2f, 0.9f, x);
    s[11] = round(8 * x) + sign(x - 0.5f) + pown(x, -3) + acospi(x / 2);
    double y = x;
    vstore4((double4)(tan(y), cbrt(y) + sinh(y), log1p(y) * rsqrt(y), hypot(y, 3.0)), i, twice);
}

typedef struct {
    float position[3];
    char kind;
    double mass;
} particle;

constant float pull[4] = {0.5f, -0.25f, 1, 2};

particle moved(particle p, float dt) {
    for (int axis = 0; axis < 3; axis++) p.position[axis] += dt * pull[(p.kind + axis) & 3];
    return p;
}

// cuf: run --grid 2 --block 32
kernel void structures(global particle *particles, particle model) {
    particle p = moved(particles[get_global_id(0)], model.position[1]);
    double *mass = &p.mass;
    *mass += model.mass;
    particles[get_global_id(0)] = p;
}

// cuf: run --grid 2 --block 48
kernel void control(global int *out) {
    int i = get_global_id(0), steps = 0, sorted[6];
    for (long n = i + 1; n != 1; steps++) {
        switch (n % 4) {
        case 0: n /= 2;
        case 2: n /= 2; continue;
        default: if (n > 500) goto stop;
        }
        n = 3 * n + 1;
    }
stop:
    for (int k = 0; k < 6; k++) {
        int value = (steps * 7 + k * k * i) % 13, at = k;
        while (at > 0 && sorted[at - 1] > value) sorted[at] = sorted[at - 1], at--;
        sorted[at] = value;
    }
    out[i] = 100 * steps + sorted[i % 6];
}
