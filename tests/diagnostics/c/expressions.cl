typedef struct { float x, y; } point;
float first(const float *p);

float scalars(point p, global point *q, const int n, constant float *weights, float f)
{
    n = 1;  // expect: not-assignable
    weights[0] = 1.0f;  // expect: not-assignable
    f + 1 = 2;  // expect: not-assignable
    f = n % 2 + weights[n];
    f = f % 2;  // expect: invalid-operands
    f = weights[f];  // expect: invalid-operands
    f = q.x;  // expect: unknown-member
    f = p->x;  // expect: invalid-operands
    f = q->z;  // expect: unknown-member
    f = p;  // expect: type-mismatch
    f = (float)p;  // expect: invalid-cast
    f = f ? 1 : 2;  // expect: invalid-operands
    f = first(&f) + first(&p.x);
    f = first(&q->x);  // expect: address-space
    f = first(&n);  // expect: argument-mismatch
    f = first();  // expect: argument-count
    f = wieghts[0] + wieghts[1];  // expect: undeclared-name
    *q = p;
    return;  // expect: invalid-control-flow
}

void vectors(float4 v, int4 k, uchar4 bytes, float3 three)
{
    v = v * 2.0f + 1;
    v = v * 2.0;  // expect: invalid-operands
    bytes = bytes + 1;  // expect: invalid-operands
    k = (k << 2) + (v < v) + !v;
    k = 1 << k;  // expect: invalid-operands
    v = (float4)k;  // expect: invalid-cast
    v = (float4)(three.hi, v.s01).wzyx;
    v = (float4)(three, 1, 2);  // expect: invalid-initializer
    v.xy = three.xy;
    v.xx = three.xy;  // expect: not-assignable
    v.x = three.w;  // expect: unknown-member
    v = k ? v : 0.0f;
    v = bytes ? v : v;  // expect: invalid-operands
    if (k) {}  // expect: invalid-operands
    if (any(k)) {}
    float *lane = &v.x;  // expect: invalid-operands
    k = as_int4(three);
    k = as_int4(bytes);  // expect: invalid-cast
}

void overloads(global uint *count, global float *x, uchar c)
{
    atomic_add(count, 1);
    atomic_add(x, 1);  // expect: no-matching-overload
    x[0] = sqrt(2);  // expect: no-matching-overload
    x[0] = min(c, 1) + clamp(x[1], 0.0f, 1.0f);  // expect: no-matching-overload
    x[0] = ctz(c);  // expect: unavailable-feature
}

void control(int n)
{
    switch (n) {
    case 1:
    case 2: break;
    case 1: continue;  // expect: invalid-control-flow
    case n: goto done;  // expect: not-constant
    }
    goto nowhere;  // expect: invalid-control-flow
done:
    break;  // expect: invalid-control-flow
}
