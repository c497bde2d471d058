// Written by generate.py.
#define LN2 (0x1.62e42fefa39efp-1)
#define LN2_LOW (0x1.abc9e3b39803fp-56)
#define LN10 (0x1.26bb1bbb55516p+1)
#define LN10_LOW (-0x1.f48ad494ea3e9p-53)
#define LOG2E (0x1.71547652b82fep+0)
#define LOG2E_LOW (0x1.777d0ffda0d24p-56)
#define LOG10E (0x1.bcb7b1526e50ep-2)
#define LOG10E_LOW (0x1.95355baaafad3p-57)
#define HALF_PI (0x1.921fb54442d18p+0)
#define HALF_PI_LOW (0x1.1a62633145c07p-54)
#define THIRD (0x1.5555555555555p-2)
#define THIRD_LOW (0x1.5555555555555p-56)
#define ROOT_PI (0x1.c5bf891b4ef6bp+0)
#define ROOT_PI_LOW (-0x1.618f13eb7ca89p-54)
#define HALF_PI_LOWEST (-0x1.f1976b7ed8fbcp-110)
#define EXP_TAIL(x) fma(fma(fma(fma(fma(fma(fma(fma(fma( 0x1.1f75a43232826p-29, x, \
    0x1.af3cd882630e2p-26), x, 0x1.27e4da1dd9eadp-22), x, 0x1.71de0be7a90a7p-19), x, \
    0x1.a01a01a7408c9p-16), x, 0x1.a01a01a83a594p-13), x, 0x1.6c16c16c16214p-10), x, \
    0x1.111111111091ap-7), x, 0x1.5555555555556p-5), x, 0x1.5555555555556p-3)
#define LOG_TAIL(x) fma(fma(fma(fma(fma(fma(fma( 0x1.e04f4fc7be266p-5, x, \
    0x1.df7998651ab3ep-5), x, 0x1.1118d76442769p-4), x, 0x1.3b139587c063ap-4), x, \
    0x1.745d177b4c229p-4), x, 0x1.c71c71c6e9cdep-4), x, 0x1.2492492492524p-3), x, \
    0x1.999999999999ap-3)
#define SIN_TAIL(x) fma(fma(fma(fma(fma( 0x1.5df6e6685e975p-33, x, -0x1.ae5fd23a0697p-26), x, \
    0x1.71de375f5d28fp-19), x, -0x1.a01a019e58963p-13), x, 0x1.1111111110afap-7), x, \
    -0x1.5555555555554p-3)
#define COS_TAIL(x) fma(fma(fma(fma(fma( -0x1.906969c3d916ep-37, x, 0x1.1eeb4c7c340f1p-29), x, \
    -0x1.27e4f9fc3af84p-22), x, 0x1.a01a019f391ecp-16), x, -0x1.6c16c16c1690ap-10), x, \
    0x1.5555555555555p-5)
#define ASIN_TAIL(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    0x1.d924a1e3b6e41p-6, x, -0x1.ec92eb603f636p-7), x, 0x1.1f0750c0651fcp-6), x, \
    0x1.62c22a53244ebp-8), x, 0x1.529a9bba29802p-7), x, 0x1.78186416c6a4ep-7), x, \
    0x1.c9d07d4d03ddbp-7), x, 0x1.1c4d28ea04196p-6), x, 0x1.6e8bb25868b49p-6), x, \
    0x1.f1c71c19f8d29p-6), x, 0x1.6db6db6e3844bp-5), x, 0x1.3333333332e87p-4), x, \
    0x1.5555555555556p-3)
#define ATAN_TAIL(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    fma(fma(fma(fma(fma( -0x1.980bdd0bf1a3fp-17, x, 0x1.25f43f6c7b8f2p-13), x, \
    -0x1.923602215a5c5p-11), x, 0x1.5d850df12ff89p-9), x, -0x1.b48b0c2dc229fp-8), x, \
    0x1.a5fb803d769bap-7), x, -0x1.4dba96eefd8b9p-6), x, 0x1.c56eca4b5d27ep-6), x, \
    -0x1.150b09b37ac8ap-5), x, 0x1.3d86ce8d56c17p-5), x, -0x1.61079bcb7b617p-5), x, \
    0x1.8552d3410eb6ap-5), x, -0x1.af02a7c98fa1dp-5), x, 0x1.e1dc6216d4a72p-5), x, \
    -0x1.1110c5427df25p-4), x, 0x1.3b13ab6e67a6ep-4), x, -0x1.745d16f9a5b8ap-4), x, \
    0x1.c71c71c4b59eap-4), x, -0x1.249249248d22dp-3), x, 0x1.999999999990dp-3), x, \
    -0x1.5555555555555p-2)
#define ERF_TAIL(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( -0x1.acbabf57ef501p-31, \
    x, 0x1.d777c51831224p-27), x, -0x1.5c14fc0842667p-23), x, 0x1.b982295083cfcp-20), x, \
    -0x1.f4ca8c11f4161p-17), x, 0x1.f9a2bee1b1f05p-14), x, -0x1.c02db06ca928fp-11), x, \
    0x1.565bccfa6f4bep-8), x, -0x1.b82ce31204d17p-6), x, 0x1.ce2f21a040fbfp-4), x, \
    -0x1.812746b0379c1p-2), x, 0x1.06eba8214db68p-3)
#define ERFCX_MAPPED(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    fma(fma(fma(fma(fma(fma(fma(fma(fma( 0x1.cd7350f20ad1ap-31, x, 0x1.0f1968e597de2p-30), \
    x, -0x1.1a5abb05ab718p-27), x, -0x1.c96dae03284b5p-27), x, 0x1.60bcb894e79d1p-25), x, \
    0x1.b56217b9146ccp-24), x, -0x1.2dabcbdb3b408p-23), x, -0x1.4b09042715313p-21), x, \
    0x1.7dfecd6d595a4p-22), x, 0x1.d20dc1d6f2168p-19), x, -0x1.885c4173e8118p-21), x, \
    -0x1.513b2bf2e7a13p-16), x, 0x1.4c228d0f252afp-18), x, 0x1.065a32b51fa5p-13), x, \
    -0x1.b912639d3c363p-14), x, -0x1.98db50c1995dap-11), x, 0x1.ef1bdd0e61218p-10), x, \
    0x1.4b884e411d2bp-9), x, -0x1.8574c40b69c6ap-6), x, 0x1.17ca2877f2e0ap-4), x, \
    -0x1.e88b803a4a881p-4), x, 0x1.098366a5b464p-3), x, -0x1.85a15c58aa4f5p-5), x, \
    -0x1.15c084bb9e8f2p-3), x, 0x1.03148b5f9261dp-2)
