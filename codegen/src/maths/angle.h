// Reduces an angle by multiples of pi/2.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef struct {
    pair rest;
    int quadrant;
} angle;

// Payne and Hanek's method: only 192 bits of 2/pi matter to the last two bits and the fraction
// of the product.
__attribute__((noinline)) static angle reduce_large(double x) {
    ulong pattern = as_ulong(x);
    ulong mantissa = (pattern & 0xfffffffffffffUL) | 1UL << 52;
    int first_bit = min((int)(pattern >> 52 & 0x7ff), 0x7fe) - 1075 + 62;
    __constant ulong *words = two_over_pi_bits + (first_bit >> 6);
    int shift = first_bit & 63;
#define WINDOW(i) (words[i] << shift | words[i + 1] >> 1 >> (63 - shift))
    ulong carried = mul_hi(mantissa, WINDOW(2));
    ulong low = mantissa * WINDOW(1) + carried;
    ulong high = mantissa * WINDOW(0) + mul_hi(mantissa, WINDOW(1)) + (low < carried);

    // The fraction, from -1/2 to 1/2, in three parts that are each exact.
    ulong top = high << 2 | low >> 62, bottom = low << 2;
    double first = (double)as_long(top & ~0x7ffUL) * 0x1p-64;
    double second = (double)((top & 0x7ff) << 42 | bottom >> 22) * 0x1p-106;
    double third = (double)(bottom & 0x3fffff) * 0x1p-128;
    double most = first + second, least = (second - (most - first)) + third;
    double whole = most + least;
    real rounded_whole = (real)whole;
    pair fraction = pair_of(rounded_whole, (real)((most - rounded_whole) + least));

    real sign = isinf(x) ? NAN : x < 0 ? -1 : 1;
    pair rest = multiply(times(fraction, sign), pair_of(HALF_PI, HALF_PI_LOW));
    int quadrant = (int)((high + (1UL << 61)) >> 62);
    angle result = {ordered_sum(rest.high, rest.low), x < 0 ? -quadrant : quadrant};
    return result;
}

// Unless `precise`, the low part is left out.
static angle reduce(real x, bool precise) {
    if (fabs(x) > ANGLE_LIMIT) return reduce_large(x);
    real n = rint(x * (1 / HALF_PI)), first = fma(n, -HALF_PI, x);
    angle result = {pair_of(fma(n, -HALF_PI_LOWEST, fma(n, -HALF_PI_LOW, first)), 0), (int)n};
    if (precise) {
        pair second = product(n, -HALF_PI_LOW);
        result.rest = add(pair_of(first, 0), pair_of(second.high, fma(n, -HALF_PI_LOWEST, second.low)));
    }
    return result;
}
