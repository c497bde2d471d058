// The functions that come from the square root.

real NAME(rsqrt)(real x) {
    real r = 1 / sqrt(x), root = x * r;
    real excess = fma(fma(x, r, -root), r, fma(root, r, (real)-1));
    return x > 0 && x < INFINITY ? fma(-0.5f * r, excess, r) : r;
}

real NAME(hypot)(real x, real y) {
    if (isinf(x) || isinf(y)) return INFINITY;
    real larger = fmax(fabs(x), fabs(y));
    int n = larger > power_of_two(BIAS / 3) ? -BIAS * 2 / 3 : 0;
    if (larger < power_of_two(-BIAS / 3)) n = BIAS * 3 / 4;
    x *= power_of_two(n);
    y *= power_of_two(n);
    return sqrt(fma(x, x, y * y)) * power_of_two(-n);
}
