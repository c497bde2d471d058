// The error function and its complements.

// exp(a^2) erfc(a), for 0 <= a <= 1/EPSILON. Times 1 + 2a, it is smooth in (a - 3) / (a + 3).
static pair scaled_complement(real a) {
    real q = rounded(divide(sum(a, -3), sum(a, 3)));
    return divide(ordered_sum(1, ERFCX_MAPPED(q)), sum(1, 2 * a));
}

static real complement(real a) {
    int n;
    a = limit(a, 30);
    pair gaussian = exp_scaled(product(a, -a), &n);
    return scale(rounded(multiply(gaussian, scaled_complement(a))), n);
}

real NAME(erf)(real x) {
    real z = x * x;
    return z < 1 ? fma(x, ERF_TAIL(z), x) : copysign(1 - complement(fabs(x)), x);
}

real NAME(erfc)(real x) {
    real tail = complement(fabs(x));
    return x < 0 ? 2 - tail : tail;
}

real NAME(erfcx)(real x) {
    real a = fabs(x), positive = a > 1 / EPSILON ? 1 / ROOT_PI / a : rounded(scaled_complement(a));
    return x < 0 ? 2 * exp_of_pair(product(x, x)) - positive : positive;
}
