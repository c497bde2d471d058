// The inverse trigonometric functions.

// quarters * pi/2 + factor * (r + r * tail), with the small terms added first.
static real arc(real quarters, real factor, real r, real tail) {
    real high = quarters * HALF_PI, top = fma(factor, r, high);
    real lost = fma(factor, r, high - top);
    return top + fma(factor * r, tail, fma(quarters, HALF_PI_LOW, lost));
}

// Above 1/2, asin(a) = pi/2 - 2 asin(sqrt((1 - a) / 2)). Gives the argument that is left.
static real asin_reduced(real a, real *tail) {
    real z = a > 0.5f ? 0.5f - 0.5f * a : a * a;
    *tail = z * ASIN_TAIL(z);
    return a > 0.5f ? sqrt(z) : a;
}

real NAME(asin)(real x) {
    real a = fabs(x), tail, r = asin_reduced(a, &tail);
    return copysign(a > 0.5f ? arc(1, -2, r, tail) : fma(r, tail, r), x);
}

real NAME(acos)(real x) {
    real a = fabs(x), tail, r = asin_reduced(a, &tail), sign = copysign((real)1, x);
    return arc(a > 0.5f ? 1 - sign : 1, a > 0.5f ? 2 * sign : -sign, r, tail);
}

// For 0 <= t <= 1.
static real arc_tangent(real quarters, real sign, real t) {
    real z = t * t;
    return arc(quarters, sign, t, z * ATAN_TAIL(z));
}

real NAME(atan)(real x) {
    real a = fabs(x);
    return copysign(arc_tangent(a > 1, a > 1 ? -1 : 1, a > 1 ? 1 / a : a), x);
}

real NAME(atan2)(real y, real x) {
    real a = fabs(y), b = fabs(x), side = copysign((real)1, x);
    bool is_steep = a > b;
    real t = a == b ? a != 0 : (is_steep ? b : a) / (is_steep ? a : b);
    return copysign(arc_tangent(is_steep ? 1 : 1 - side, is_steep ? -side : side, t), y);
}
