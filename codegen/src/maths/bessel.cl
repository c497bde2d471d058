// Bessel functions, in double precision.

// From 1/2 to 8: a polynomial for each half octave, times the distance to the nearest zero.
static double piecewise(__constant double *pieces, double x) {
    long half_octave = as_long(x) >> 51;
    __constant double *piece = pieces + 22 * (int)(half_octave - (as_long(0.5) >> 51));
    double t = x - as_double(half_octave << 51 | 1L << 50), value = 0;
#pragma unroll 1
    for (int i = 2; i < 22; i++) value = fma(value, t, piece[i]);
    return (x - piece[0] - piece[1]) * value;
}

// Hankel's expansion, for x >= 8 or NaN. It gives J with phase = order, and Y with one more.
__attribute__((noinline)) static double asymptotic(int order, int phase, double x) {
    if (isinf(x)) return 0;
    double t = 1 / x, z = t * t, s = sin(x), c = cos(x);
    double p = order ? HANKEL_P1(z) : HANKEL_P0(z), q = t * (order ? HANKEL_Q1(z) : HANKEL_Q0(z));
    double wave = phase == 1 ? p * (s - c) + q * (c + s) : p * (c + s) - q * (s - c);
    return (phase == 2 ? -wave : wave) / (ROOT_PI * sqrt(x));
}

double j0_f64(double x) {
    double a = fabs(x), z = x * x;
    return a < 0.5 ? J0_SMALL(z) : a < 8 ? piecewise(j0_pieces, a) : asymptotic(0, 0, a);
}

double j1_f64(double x) {
    double a = fabs(x), z = x * x;
    double value = a < 0.5 ? a * J1_SMALL(z) : a < 8 ? piecewise(j1_pieces, a) : asymptotic(1, 1, a);
    return copysign(1.0, x) * value;
}

double y0_f64(double x) {
    double z = x * x;
    if (x < 0.5) return fma(log(x) / HALF_PI, J0_SMALL(z), Y0_SMALL(z));
    return x < 8 ? piecewise(y0_pieces, x) : asymptotic(0, 1, x);
}

double y1_f64(double x) {
    double z = x * x;
    if (x == 0) return -INFINITY;
    if (x < 0.5) return x * fma(log(x) / HALF_PI, J1_SMALL(z), Y1_SMALL(z)) - 1 / HALF_PI / x;
    return x < 8 ? piecewise(y1_pieces, x) : asymptotic(1, 2, x);
}

// From orders 0 and 1 to order n.
static double recur_upward(int n, double x, double lower, double upper) {
    for (int k = 1; k < n && !isinf(upper); k++) {
        double next = fma(2.0 * k / x, upper, -lower);
        lower = upper;
        upper = next;
    }
    return n == 0 ? lower : upper;
}

// As in CUDA, a negative order gives NaN.
double jn_f64(int n, double x) {
    if (n < 0) return NAN;
    double a = fabs(x), zeroth = j0_f64(x), first = j1_f64(x);
    if (n < 2 || !(a <= n)) return recur_upward(n, x, zeroth, first);

    // Beyond the order x, J falls, and only the ratios J(k) / J(k - 1) are stable, taken downward.
    // They start from the larger of orders 0 and 1, since the other may be near a zero.
    int start = fabs(zeroth) > fabs(first) ? 0 : 1;
    double ratio = 0, value = start ? first : zeroth;
    for (long k = n + 24 + (long)(4 * sqrt((double)n)); k > start && value != 0; k--) {
        ratio = x / fma(-x, ratio, 2.0 * k);
        if (k <= n) value *= ratio;
    }
    return value;
}

double yn_f64(int n, double x) { return n < 0 ? NAN : recur_upward(n, x, y0_f64(x), y1_f64(x)); }

float j0_f32(float x) { return j0_f64(x); }

float j1_f32(float x) { return j1_f64(x); }

float jn_f32(int n, float x) { return jn_f64(n, x); }

float y0_f32(float x) { return y0_f64(x); }

float y1_f32(float x) { return y1_f64(x); }

float yn_f32(int n, float x) { return yn_f64(n, x); }
