// Sine, cosine and tangent, of radians and of half turns.

static real sine(angle a) {
    real r = a.rest.high, z = r * r, one = 1;
    real value = a.quadrant & 1 ? fma(fma(COS_TAIL(z), z, -one / 2), z, one)
                                : fma(SIN_TAIL(z) * z, r, r);
    return a.quadrant & 2 ? -value : value;
}

real NAME(sin)(real x) { return x == 0 ? x : sine(reduce(x, false)); }

real NAME(cos)(real x) {
    angle a = reduce(x, false);
    a.quadrant++;
    return sine(a);
}

static pair precise_sine(pair r, int quadrant) {
    pair z = multiply(r, r);
    pair top = ordered_sum(1, -0.5f * z.high);
    pair cosine = ordered_sum(top.high, fma(z.high * z.high, COS_TAIL(z.high), top.low - 0.5f * z.low));
    pair sine = ordered_sum(r.high, fma(SIN_TAIL(z.high) * z.high, r.high, r.low * top.high));
    return times(quadrant & 1 ? cosine : sine, quadrant & 2 ? -1 : 1);
}

static real tangent(angle a) {
    return rounded(divide(precise_sine(a.rest, a.quadrant), precise_sine(a.rest, a.quadrant + 1)));
}

real NAME(tan)(real x) { return x == 0 ? x : tangent(reduce(x, true)); }

static angle reduce_half_turns(real x) {
    real within_turn = fma(rint(0.5f * x), (real)-2, x), n = rint(2 * within_turn);
    pair rest = multiply(pair_of(within_turn - 0.5f * n, 0), pair_of(2 * HALF_PI, 2 * HALF_PI_LOW));
    angle result = {rest, (int)n};
    return result;
}

real NAME(sinpi)(real x) {
    angle a = reduce_half_turns(x);
    return x == rint(x) ? 0 * x : rounded(precise_sine(a.rest, a.quadrant));
}

real NAME(cospi)(real x) {
    angle a = reduce_half_turns(x);
    return rounded(precise_sine(a.rest, a.quadrant + 1)) + 0;
}

real NAME(tanpi)(real x) {
    angle a = reduce_half_turns(x);
    if (a.rest.high != 0) return tangent(a);
    real size = a.quadrant & 1 ? INFINITY : 0 * x;
    return a.quadrant & 2 ? -size : size;
}
