// The gamma function, through its logarithm as a pair of doubles.

// Stirling's series, for x >= 8.
static pair stirling(pair x) {
    pair logarithm = log_precise(x.high);
    logarithm.low += x.low / x.high;
    double inverse = 1 / x.high, z = inverse * inverse;
    pair most = multiply(add(x, pair_of(-0.5, 0)), add(logarithm, pair_of(-1, 0)));
    pair rest = add(pair_of(LN_ROOT_TWO_PI - 0.5, LN_ROOT_TWO_PI_LOW), product(inverse, STIRLING(z)));
    return add(most, rest);
}

// log |gamma(x)|, away from the poles and from overflow.
static pair log_gamma(double x) {
    // Far to the left, gamma(x) = -pi / (x sin(pi x) gamma(-x)). Elsewhere x steps up to 8.
    bool is_reflected = x < -24;
    pair shifted = pair_of(is_reflected ? -x : x, 0), divisor = pair_of(1, 0);
    if (is_reflected) divisor = divide(product(x, sinpi(x)), pair_of(2 * HALF_PI, 2 * HALF_PI_LOW));
    for (int step = 1; shifted.high < 8; step++) {
        divisor = multiply(divisor, shifted);
        shifted = sum(x, step);
    }
    pair log_divisor = log_precise(fabs(divisor.high));
    log_divisor.low += divisor.low / divisor.high;
    return add(times(stirling(shifted), is_reflected ? -1 : 1), times(log_divisor, -1));
}

static bool is_pole(double x) { return x <= 0 && x == rint(x); }

int gamma_sign_f64(double x) {
    if (x == 0) return (int)copysign(1.0, x);
    return x < 0 && !is_pole(x) && 2 * floor(0.5 * x) != floor(x) ? -1 : 1;
}

double tgamma_f64(double x) {
    if (fabs(x) < 0x1p-60) return 1 / x;
    if (is_pole(x) || isnan(x)) return NAN;
    return x > 180 ? INFINITY : gamma_sign_f64(x) * exp_of_pair(log_gamma(x));
}

double lgamma_f64(double x) {
    double from_1 = x - 1, from_2 = x - 2;
    if (is_pole(x)) return INFINITY;
    if (fabs(from_1) < 0.125) return from_1 * LGAMMA_AT_1(from_1) + 0;
    if (fabs(from_2) < 0.125) return from_2 * LGAMMA_AT_2(from_2);
    if (fabs(x) < 0x1p-60) return -log(fabs(x));
    return x < 0x1p60 ? rounded(log_gamma(x)) : x * (log(x) - 1);
}

int gamma_sign_f32(float x) { return gamma_sign_f64(x); }

float tgamma_f32(float x) { return tgamma_f64(x); }

float lgamma_f32(float x) { return lgamma_f64(x); }
