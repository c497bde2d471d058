// The inverse error functions, by Newton's method in double precision.

// For |y| <= 3/4.
static double invert_erf(double y) {
    double x = 0.5 * ROOT_PI * y;
    x *= 1 + x * x * (THIRD + 0.4 * x * x);
#pragma unroll 1
    for (int step = 0; step < 5; step++) {
        double z = x * x;
        x -= 0.5 * ROOT_PI * exp(z) * fma(x, ERF_TAIL(z), x - y);
    }
    return copysign(x, y);
}

// For y <= 1/4. The logarithm of erfc is concave, so steps from above never overshoot.
static double invert_erfc(double y) {
    if (!(y > 0)) return y == 0 ? INFINITY : NAN;
    double target = log(y), x = sqrt(-target);
#pragma unroll 1
    for (int step = 0; step < 6; step++) {
        double scaled = rounded(scaled_complement(x));
        x += 0.5 * ROOT_PI * scaled * (log(scaled) - fma(x, x, target));
    }
    return x;
}

double erfinv_f64(double y) {
    return fabs(y) <= 0.75 ? invert_erf(y) : copysign(invert_erfc(1 - fabs(y)), y);
}

double erfcinv_f64(double y) { return y < 0.25 ? invert_erfc(y) : erfinv_f64(1 - y); }

float erfinv_f32(float y) { return erfinv_f64(y); }

float erfcinv_f32(float y) { return erfcinv_f64(y); }
