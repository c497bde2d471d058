// Written by generate.py.
#define LN2 (0x1.62e43p-1f)
#define LN2_LOW (-0x1.05c61p-29f)
#define LN10 (0x1.26bb1cp+1f)
#define LN10_LOW (-0x1.12aabap-25f)
#define LOG2E (0x1.715476p+0f)
#define LOG2E_LOW (0x1.4ae0cp-26f)
#define LOG10E (0x1.bcb7b2p-2f)
#define LOG10E_LOW (-0x1.5b235ep-27f)
#define HALF_PI (0x1.921fb6p+0f)
#define HALF_PI_LOW (-0x1.777a5cp-25f)
#define THIRD (0x1.555556p-2f)
#define THIRD_LOW (-0x1.555556p-27f)
#define ROOT_PI (0x1.c5bf8ap+0f)
#define ROOT_PI_LOW (-0x1.c96212p-25f)
#define HALF_PI_LOWEST (-0x1.ee59dap-50f)
#define EXP_TAIL(x) fma(fma(fma(fma( 0x1.a12a36p-13f, x, 0x1.6d15fcp-10f), x, 0x1.1110ep-7f), \
    x, 0x1.555516p-5f), x, 0x1.555556p-3f)
#define LOG_TAIL(x) fma(fma(fma( 0x1.87a4b8p-4f, x, 0x1.c6c058p-4f), x, 0x1.24929p-3f), x, \
    0x1.99999ap-3f)
#define SIN_TAIL(x) fma(fma( -0x1.9aa762p-13f, x, 0x1.110be8p-7f), x, -0x1.555552p-3f)
#define COS_TAIL(x) fma(fma( 0x1.9bbd1p-16f, x, -0x1.6c12ap-10f), x, 0x1.555554p-5f)
#define ASIN_TAIL(x) fma(fma(fma(fma(fma( 0x1.14efcap-5f, x, 0x1.17cdbcp-6f), x, \
    0x1.fdce9ep-6f), x, 0x1.6d58dap-5f), x, 0x1.33343cp-4f), x, 0x1.555554p-3f)
#define ATAN_TAIL(x) fma(fma(fma(fma(fma(fma(fma(fma(fma( 0x1.9038f8p-10f, x, \
    -0x1.314f3cp-7f), x, 0x1.b456eap-6f), x, -0x1.93d342p-5f), x, 0x1.20d886p-4f), x, \
    -0x1.6e22b6p-4f), x, 0x1.c63b78p-4f), x, -0x1.248a0cp-3f), x, 0x1.99995cp-3f), x, \
    -0x1.555556p-2f)
#define ERF_TAIL(x) fma(fma(fma(fma(fma(fma( 0x1.4a9dacp-14f, x, -0x1.a46b4p-11f), x, \
    0x1.541636p-8f), x, -0x1.b7fb38p-6f), x, 0x1.ce2d18p-4f), x, -0x1.81273ep-2f), x, \
    0x1.06eba8p-3f)
#define ERFCX_MAPPED(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( 0x1.44433ep-14f, x, \
    -0x1.84299ep-14f), x, -0x1.7cdef6p-11f), x, 0x1.eb8a6ep-10f), x, 0x1.479072p-9f), x, \
    -0x1.8557aap-6f), x, 0x1.17d31ep-4f), x, -0x1.e88d3p-4f), x, 0x1.0982dap-3f), x, \
    -0x1.85a112p-5f), x, -0x1.15c08p-3f), x, 0x1.03148cp-2f)
