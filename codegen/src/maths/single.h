// The format that the code after it computes in.
typedef float real;
typedef int bits;
#define NAME(name) name##_f32
#define as_real as_float
#define as_bits as_int
#define FRACTION_BITS 23
#define BIAS 127
#define EPSILON 0x1p-23f
#define ROOT_EPSILON 0x1p-12f
#define SMALLEST_NORMAL 0x1p-126f
// Beyond it, in either direction, `exp` has overflowed or vanished.
#define EXP_LIMIT 110
// Up to it, three parts of pi/2 are enough to reduce an angle.
#define ANGLE_LIMIT 0x1p16f
