// Written by generate.py.
#define LN_ROOT_TWO_PI (0x1.d67f1c864beb5p-1)
#define LN_ROOT_TWO_PI_LOW (-0x1.65b5a1b7ff5dfp-55)
#define STIRLING(x) fma(fma(fma(fma(fma(fma( 0x1.4c1bf975dd50cp-8, x, \
    -0x1.ef92c057f5e28p-10), x, 0x1.b92c63c34226dp-11), x, -0x1.38134db2f9c98p-11), x, \
    0x1.a01a017e2d3d3p-11), x, -0x1.6c16c16c14a76p-9), x, 0x1.5555555555555p-4)
#define LGAMMA_AT_1(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    0x1.3412eac2f043dp-4, x, -0x1.4a805304d4375p-4), x, 0x1.550cf2d3362d2p-4), x, \
    -0x1.7436bd6618788p-4), x, 0x1.9a0303e9c9345p-4), x, -0x1.c8075aa67e169p-4), x, \
    0x1.010b35c2d2d3dp-3), x, -0x1.2703a1387906cp-3), x, 0x1.5b40cb10d36fbp-3), x, \
    -0x1.a8b9c17b13ecep-3), x, 0x1.151322ac7d5f9p-2), x, -0x1.9a4d55beab1fbp-2), x, \
    0x1.a51a6625307d3p-1), x, -0x1.2788cfc6fb619p-1)
#define LGAMMA_AT_2(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( -0x1.7c9aae8c9bcb8p-15, \
    x, 0x1.a4df7554cf84ep-14), x, -0x1.d3f9164d5e06fp-13), x, 0x1.0b34d2b3b25f4p-11), x, \
    -0x1.38ac5d43cb48p-10), x, 0x1.7add6f7e8784ep-9), x, -0x1.e404fc214dbfp-8), x, \
    0x1.51322ac7c5a07p-6), x, -0x1.13e001a55761dp-4), x, 0x1.4a34cc4a60faap-2), x, \
    0x1.b0ee6072093cep-2)
