// Written by generate.py.
#define J0_SMALL(x) fma(fma(fma(fma(fma(fma( 0x1.01c1155bc2d9p-31, x, \
    -0x1.23449cad563e3p-24), x, 0x1.c71c713cd863bp-18), x, -0x1.c71c71c6ec0fcp-12), x, \
    0x1.ffffffffffefep-7), x, -0x1p-2), x, 0x1p+0)
#define Y0_SMALL(x) fma(fma(fma(fma(fma(fma( -0x1.a4f154455e5c7p-31, x, \
    0x1.bce34838b0369p-24), x, -0x1.3e9978cad0774p-17), x, 0x1.1a6206b78fbddp-11), x, \
    -0x1.075b1bbf41285p-6), x, 0x1.6bbcb41034286p-3), x, -0x1.2e4d699cbd01fp-4)
#define HANKEL_P0(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    -0x1.cdb31793658eap+33, x, 0x1.9eab1e381c9fbp+30), x, -0x1.63affe3a0505ap+26), x, \
    0x1.971320f150ff7p+21), x, -0x1.7efd7f2bfd5d9p+16), x, 0x1.6de611a372031p+11), x, \
    -0x1.b6676fb2d48ebp+6), x, 0x1.84ac37d48e492p+2), x, -0x1.251eb423674f8p-1), x, \
    0x1.cb5fffac442e9p-4), x, -0x1.1ffffffff94cfp-4), x, 0x1p+0)
#define HANKEL_Q0(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    0x1.cab223dc34029p+47, x, -0x1.c1a42ae70064dp+44), x, 0x1.9b2591269abbp+40), x, \
    -0x1.da4197b30a7a6p+35), x, 0x1.904a92b236339p+30), x, -0x1.180109a6dca77p+25), x, \
    0x1.765a911566105p+19), x, -0x1.196d69c572584p+14), x, 0x1.135763c14951ep+9), x, \
    -0x1.8611e8c3bba6dp+4), x, 0x1.ba4c4472701afp+0), x, -0x1.d11dffe73bdb2p-3), x, \
    0x1.2bfffffffd197p-4), x, -0x1p-3)
__constant double j0_pieces[176] = {0x1.33d152e971b4p+1, -0x1.0f539d7da258ep-53, 0, 0, 0, 0, 0, 0,
    0, 0, 0, 0, 0, -0x1.04fb39bf14a5p-21, 0x1.3f45dd0993635p-18, 0x1.53216d8a1d55bp-15,
    -0x1.3022c20c522bp-12, -0x1.0d0e52ace2303p-9, 0x1.374b6157be7e3p-7, 0x1.b972110d339cap-5,
    -0x1.e52cc5409d107p-4, -0x1.0441243ebe293p-1, 0x1.33d152e971b4p+1, -0x1.0f539d7da258ep-53, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -0x1.39c6fab3cf52dp-21, 0x1.ee4f58afc6996p-19,
    0x1.9158d363cd747p-15, -0x1.d4f03ee6a8b23p-13, -0x1.374956d1f86a9p-9, 0x1.dd0ca6da4ebe3p-8,
    0x1.ed27fcccf11aep-5, -0x1.7010b2d7faf8bp-4, -0x1.119eb9d9d2bf5p-1, 0x1.33d152e971b4p+1,
    -0x1.0f539d7da258ep-53, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x1.824bc430de75ap-28,
    -0x1.3ac33548d7b13p-26, -0x1.6d74412b52d12p-21, 0x1.db0152a552baep-20, 0x1.cdec4e807181ap-15,
    -0x1.c053f83969ce7p-14, -0x1.603b35f8525bp-9, 0x1.c4de8033ac018p-9, 0x1.0f7d7cd7090edp-4,
    -0x1.595f98190fd45p-5, -0x1.1e5df2def148cp-1, 0x1.33d152e971b4p+1, -0x1.0f539d7da258ep-53, 0,
    0, 0, 0, 0, 0, 0, 0, 0, 0x1.8cdb2d5abb6bep-28, 0x1.6d921c7c360edp-27, -0x1.76e68b6542656p-21,
    -0x1.15102b2e2bb06p-20, 0x1.d8ebb9c5b6bdcp-15, 0x1.071e81c5b905p-14, -0x1.6792e14a4f14p-9,
    -0x1.0c39f74beaa6dp-9, 0x1.13e0126f2f2aap-4, 0x1.9f47c1487bea5p-6, -0x1.208abe72ed34p-1,
    0x1.33d152e971b4p+1, -0x1.0f539d7da258ep-53, 0, 0, 0, 0, 0, 0, 0, 0, -0x1.7917d78bcc3dp-32,
    0x1.10549d7717493p-28, 0x1.a1f2684a8c6eep-25, -0x1.07530a3181742p-21, -0x1.3d45b08f7276cp-18,
    0x1.557a572fedb97p-15, 0x1.2e83154edc761p-12, -0x1.0e58cd0416448p-9, -0x1.3641ec0f6246ap-7,
    0x1.ba793c21913e7p-5, 0x1.e540dd3163d83p-4, -0x1.0448ff49a6456p-1, 0x1.33d152e971b4p+1,
    -0x1.0f539d7da258ep-53, 0, 0, 0, 0, 0, 0, 0, 0, -0x1.f54a6c1ce95dep-32, -0x1.9b851e5cd506p-31,
    0x1.1aceda3ee4186p-24, 0x1.04f4942e6c0f7p-24, -0x1.b7a20ce54d363p-18, -0x1.70fd9f01e4df2p-20,
    0x1.b102c36837e01p-12, -0x1.a88ea7ae5544bp-13, -0x1.d190e6e123522p-7, 0x1.10408acbfa865p-6,
    0x1.882c504848758p-3, -0x1.636c6ed35ca44p-2, 0x1.6148f5b2c2e45p+2, 0x1.75054cd60a517p-54, 0,
    0, 0, 0, 0, -0x1.4bebe186bd39ep-43, -0x1.a2396f0833088p-42, 0x1.26c143f90d9a1p-35,
    0x1.1fc3bff4e1b5p-34, -0x1.82e6dd9e54907p-28, -0x1.0c7b472887f04p-27, 0x1.69e03e6cfbe51p-21,
    0x1.2ebc062210f0bp-21, -0x1.c0ce1eef33ddcp-15, -0x1.16e2b053e68d7p-16, 0x1.4932325a4a0e4p-9,
    -0x1.a4aa0c66e6373p-12, -0x1.cdade6bf3e93dp-5, 0x1.b5f2d07892e89p-6, 0x1.5dad2f2a92406p-2,
    0x1.6148f5b2c2e45p+2, 0x1.75054cd60a517p-54, 0, 0, 0, 0, 0, 0x1.0d644f0929a58p-44,
    -0x1.24514d0c74949p-39, -0x1.b1c4fe33a3e99p-37, 0x1.c805c954baad2p-32, 0x1.ec7cf07470affp-30,
    -0x1.00821798796fdp-24, -0x1.6c3337038e78ap-23, 0x1.8cbac78de392ep-18, 0x1.1c72ce4d65d17p-17,
    -0x1.7f24e6b17518ep-12, -0x1.b781c8c44039p-15, 0x1.84e1359d48156p-7, -0x1.6dec58ef1912ep-7,
    -0x1.121ebe425e244p-3, 0x1.9f444966cdc8dp-3};
__constant double y0_pieces[176] = {0x1.c982eb8d417eap-1, 0x1.ea9d270347f83p-56, 0, 0, 0, 0,
    -0x1.e6f570b2ee834p+5, 0x1.41b3f90dc7f23p+5, -0x1.71f1e7962284ep+4, 0x1.f368ea76bab9dp+3,
    -0x1.55c872df1e752p+3, 0x1.d2cb534c9805fp+2, -0x1.416f44eca664fp+2, 0x1.bf6262405f778p+1,
    -0x1.3b515b480cb7ap+1, 0x1.c39c0359d4b88p+0, -0x1.4a344e013d0b4p+0, 0x1.f12901cf5b681p-1,
    -0x1.7df7e58017eb7p-1, 0x1.1f6f69b574adbp-1, -0x1.5e4b4f8f26438p-1, 0x1.088cc9a4991d8p+0,
    0x1.c982eb8d417eap-1, 0x1.ea9d270347f83p-56, 0, 0, 0, 0, 0, 0, -0x1.3bfda237dd252p-2,
    0x1.28256962ab1cap-2, -0x1.071f883743b5cp-2, 0x1.f62a225f6eccap-3, -0x1.e3aaa9baae3fep-3,
    0x1.d59f4f3027598p-3, -0x1.cd5c2d66446a1p-3, 0x1.cbd94298398e4p-3, -0x1.d3a980a097a78p-3,
    0x1.e9907c94bf04ep-3, -0x1.f1eb3f0a99d9cp-3, 0x1.de75072a23028p-3, -0x1.004343a055818p-1,
    0x1.c6fbc942ae2c5p-1, 0x1.c982eb8d417eap-1, 0x1.ea9d270347f83p-56, 0, 0, 0,
    0x1.637754c8432a6p-10, -0x1.d2994aabb4367p-10, 0x1.06eee51012edfp-9, -0x1.5ff4f4058df22p-9,
    0x1.ddcd132de640ep-9, -0x1.4279ea6cbc38bp-8, 0x1.b5ed8609596cp-8, -0x1.2bab3def3b0c7p-7,
    0x1.9dbb4e0641308p-7, -0x1.20821b6e6bdfap-6, 0x1.976fcaa9209dp-6, -0x1.27e337ae2fe85p-5,
    0x1.b6e514b6990d1p-5, -0x1.0990771ca5eeap-4, 0x1.5b5f9111219bfp-4, -0x1.9283f7c5193c6p-2,
    0x1.72ed6283a5da9p-1, 0x1.c982eb8d417eap-1, 0x1.ea9d270347f83p-56, 0, 0, 0, 0, 0,
    0x1.3e94c79e831f2p-16, -0x1.27c97e6525e87p-15, 0x1.026702f075ea2p-14, -0x1.e6f144e28d43cp-14,
    0x1.ce2ac66355fb4p-13, -0x1.b8c4c20dd7adbp-12, 0x1.a77685552c1acp-11, -0x1.98dce03a41b56p-10,
    0x1.9241eb93f66e3p-9, -0x1.ab76a106ef93bp-8, 0x1.9aaf2f41074eep-7, -0x1.4aa9518978f72p-7,
    0x1.39aa6b9ffb8bp-5, -0x1.5a375e4198b4p-2, 0x1.1649b8469a83bp-1, 0x1.fa9534d98569cp+1,
    -0x1.f06ae7804384ep-54, 0, 0, 0, 0, -0x1.b3932b993c444p-27, 0x1.1f3b865ce3c29p-25,
    -0x1.49576957067ap-24, 0x1.bb2e77a5b824p-23, -0x1.2e08958f9d738p-21, 0x1.9bd51acd87cf7p-20,
    -0x1.1b5cbd7284443p-18, 0x1.70020dacda761p-17, -0x1.d99e1129e35d1p-16, 0x1.1c4fcf6a8dea1p-13,
    -0x1.043b339bccbcdp-11, -0x1.7e14b146df584p-10, 0x1.923d237fda5d7p-8, 0x1.e0c76abfe3671p-5,
    -0x1.130cfa65185ccp-3, -0x1.5de34dbd605cp-2, 0x1.fa9534d98569cp+1, -0x1.f06ae7804384ep-54, 0,
    0, 0, 0, 0, 0, -0x1.1544287a2001dp-30, 0x1.005c4c40b3ad6p-28, -0x1.cc40bdcbabb2p-27,
    0x1.df756f7dee2fbp-25, -0x1.77f72b9e18147p-23, 0x1.dfed875e17135p-25, -0x1.1e91db861e023p-18,
    0x1.11c465bacd108p-14, 0x1.27ab9a8ee346fp-15, -0x1.41bfe11c7accdp-9, -0x1.4e5d0b2f3e8d8p-9,
    0x1.0a63e10535b4cp-4, -0x1.92d561103b0d1p-8, -0x1.a6e9e7cadfd3cp-2, 0x1.fa9534d98569cp+1,
    -0x1.f06ae7804384ep-54, 0, 0, 0, 0, -0x1.9ebadaffd334ap-42, 0x1.074c0dbd764ep-39,
    -0x1.b4211e49039d9p-38, 0x1.9da5481cf4998p-35, -0x1.8163cd97a2354p-31, 0x1.5cd5874094e55p-30,
    0x1.f15cbadd44bf6p-25, 0x1.2082922ef4954p-27, -0x1.b8f44f60034e7p-18, 0x1.f34725b716f88p-18,
    0x1.932f8169aa7b5p-12, -0x1.224c0ecb196abp-11, -0x1.a6d544038a07ap-7, 0x1.a7560541df4eep-6,
    0x1.230c424c4ba6dp-3, -0x1.2f183810274fep-2, 0x1.c581dc4e72103p+2, -0x1.9774a495f56cfp-54, 0,
    0, 0, 0, 0, -0x1.0c654ac0c166cp-43, -0x1.454c5603fa793p-40, 0x1.04d3ddf549b2cp-35,
    0x1.b895a12600531p-33, -0x1.522deed3c5ef8p-28, -0x1.cd089e86b23fp-26, 0x1.40b13e6a84802p-21,
    0x1.3463a43ef31b9p-19, -0x1.8e1ad1ce43c46p-15, -0x1.e88b92c1f27cap-14, 0x1.247693fca5e7cp-9,
    0x1.4f7c111c7820bp-9, -0x1.8fa1bd6222ebbp-5, -0x1.a4cf031da27d3p-7, 0x1.34ccb641fbc8dp-2};
#define J1_SMALL(x) fma(fma(fma(fma(fma( -0x1.82a1a2aba09dfp-28, x, 0x1.6c15c876ecd61p-21), x, \
    -0x1.c71c714611471p-15), x, 0x1.5555555537186p-9), x, -0x1.fffffffffff5ap-5), x, 0x1p-1)
#define Y1_SMALL(x) fma(fma(fma(fma(fma( 0x1.3171ddfe53574p-27, x, -0x1.0a7739cf47906p-20), x, \
    0x1.2c7dbf908e1d2p-14), x, -0x1.835b97891922dp-9), x, 0x1.bd3975c75b391p-5), x, \
    -0x1.91866143cbc8ap-3)
#define HANKEL_P1(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( 0x1.ebf5d8017b385p+33, \
    x, -0x1.ba4a78fa9cb7dp+30), x, 0x1.7c04af6a1104cp+26), x, -0x1.b43888a908db9p+21), x, \
    0x1.9caaa5eafdcd4p+16), x, -0x1.8e1a8edba472bp+11), x, 0x1.e4a0b5c1ca20ep+6), x, \
    -0x1.b8802681cb289p+2), x, 0x1.5a6a210115ef1p-1), x, -0x1.274fffd397c34p-3), x, \
    0x1.dffffffff8e49p-4), x, 0x1p+0)
#define HANKEL_Q1(x) fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma(fma( \
    -0x1.e48d4f10e0d8ep+47, x, 0x1.db375ee08a7d1p+44), x, -0x1.b2d8a6c075067p+40), x, \
    0x1.f62aed8ac1332p+35), x, -0x1.a8a9652c49fd7p+30), x, 0x1.2a0a1f4527f62p+25), x, \
    -0x1.90bfa896ac20ep+19), x, 0x1.300ce89e19ca4p+14), x, -0x1.2d941335fe0aep+9), x, \
    0x1.b3f6351a9e2p+4), x, -0x1.fe580256450f5p+0), x, 0x1.1c3cfff2f6349p-2), x, \
    -0x1.a3fffffffcf21p-4), x, 0x1.8p-2)
__constant double j1_pieces[176] = {0x0p+0, 0x0p+0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
    0x1.3801272cbef27p-21, 0x1.b111b0555f028p-19, -0x1.8a647b99953cfp-15, -0x1.978144839f0afp-13,
    0x1.2c9b5c918622p-9, 0x1.998a906600e49p-8, -0x1.cf020e3225051p-5, -0x1.35b5aca2226adp-4,
    0x1.e76752b57f5b8p-2, 0x0p+0, 0x0p+0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x1.089a8e61420a6p-21,
    0x1.20e31d3661c9ap-18, -0x1.52e0258b03b2cp-15, -0x1.10be72acce123p-12, 0x1.073eb52066b5ep-9,
    0x1.137a13284ec0cp-7, -0x1.a1d6ba079d7p-5, -0x1.a41785f6f7c3fp-4, 0x1.d089d83104dfdp-2,
    0x0p+0, 0x0p+0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -0x1.e9b2764551f1ap-25, 0x1.56eea31482743p-22,
    0x1.73842c1f2e27ap-18, -0x1.cb1c3febfd9d4p-16, -0x1.6150b6d9477f5p-12, 0x1.7a8ddbf3701cp-10,
    0x1.68ea710e1a749p-7, -0x1.47b1e495bb9c4p-5, -0x1.1850d25535274p-3, 0x1.a24d758baeb85p-2,
    0x0p+0, 0x0p+0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, -0x1.120a58fc97e41p-24, 0x1.7242b801c7eaep-25,
    0x1.a4e94ab6ecf8bp-18, -0x1.abf68f6f75ac3p-18, -0x1.971083c621175p-12, 0x1.12f8e91c947e5p-11,
    0x1.aa1f58d5bd0bep-7, -0x1.6479147f06153p-6, -0x1.581151ebf5776p-3, 0x1.537968c7d7bbcp-2,
    0x1.ea75575af6f09p+1, -0x1.60155a9d1b256p-53, 0, 0, 0, 0, 0, 0, 0, 0, 0x1.20ec76f44a72cp-32,
    0x1.34996cbe792cbp-28, -0x1.416559007a8c3p-25, -0x1.2200239fde5cep-21, 0x1.ea57906a02cfap-19,
    0x1.6937894d617e1p-15, -0x1.d6b8e2cfd26d5p-13, -0x1.0d1c210154f12p-9, 0x1.e7aea8c1fa4a6p-8,
    0x1.8ddf07903664p-5, -0x1.83b6a1f6b0935p-4, -0x1.7e3c1ba4ad772p-2, 0x1.ea75575af6f09p+1,
    -0x1.60155a9d1b256p-53, 0, 0, 0, 0, 0, 0, 0, 0, -0x1.fb418fa7853b5p-34, 0x1.703d9cb045425p-28,
    0x1.0baa3c9755e1ep-26, -0x1.5a4f34b3cb0abp-21, -0x1.7a72d9d02b894p-20, 0x1.af3e97908e4e9p-15,
    0x1.4286dc10aed93p-14, -0x1.403b1e3833697p-9, -0x1.0deff5c2f6245p-9, 0x1.d33c1f210376dp-5,
    0x1.0206deee1be97p-6, -0x1.a8181f74ef7b1p-2, 0x1.ea75575af6f09p+1, -0x1.60155a9d1b256p-53, 0,
    0, 0, 0, 0, 0, 0x1.3a6d1501c7785p-39, 0x1.a8b8f48f84cd3p-40, -0x1.e3c3544659d3dp-32,
    -0x1.10969f3f604dap-34, 0x1.0bea046746f27p-24, -0x1.9ca687af4aad3p-26, -0x1.97ae850599eacp-18,
    0x1.69c2ebc79e4c4p-18, 0x1.8440d727e1a4cp-12, -0x1.06093ef1a1557p-11, -0x1.89c73012a8208p-7,
    0x1.55eb6da7347cdp-6, 0x1.270b73f5e0e28p-3, -0x1.1f1ed1d8c6cc2p-2, 0x1.c0ff5f3b4725p+2,
    -0x1.b226d9d243827p-54, 0, 0, 0, 0, 0, -0x1.16c0c04ed768p-43, -0x1.2f5647fd69399p-40,
    0x1.f0951bf359caap-36, 0x1.ba8e05bf5e4bcp-33, -0x1.46ca9c799c4cdp-28, -0x1.c7ddc0689bc45p-26,
    0x1.322d9900f8de6p-21, 0x1.38d251cbe67cap-19, -0x1.7b94dd76758eep-15, -0x1.fcb82f5a92cd2p-14,
    0x1.153e79101243ap-9, 0x1.890c23e609feap-9, -0x1.81f4c0acfd7c4p-5, -0x1.466a038589b4p-6,
    0x1.33a5f1d602c87p-2};
__constant double y1_pieces[176] = {0x1.193bed4dff243p+1, -0x1.bd1e50d219bfdp-55, 0, 0,
    -0x1.9ea120dfff7aep+10, 0x1.0080d4372c2bcp+10, -0x1.0649ecca6373bp+9, 0x1.4883211fdb9b5p+8,
    -0x1.a1678e1f7d812p+7, 0x1.04c903ff9852ep+7, -0x1.45ad83022d7bap+6, 0x1.96f46be75e9fdp+5,
    -0x1.fc74de0698a2ap+4, 0x1.3d922be530537p+4, -0x1.8c92b22f48f51p+3, 0x1.eef6bc333cc5ep+2,
    -0x1.349177e81c829p+2, 0x1.80434a4b8454ap+1, -0x1.de1886b5f8d27p+0, 0x1.175aa409f36b9p+0,
    -0x1.23b3804fe9174p-1, 0x1.8c63ccb73a17ep-1, 0x1.193bed4dff243p+1, -0x1.bd1e50d219bfdp-55, 0,
    0, 0, 0, 0, 0x1.29dbd56cc6151p+1, -0x1.0335a8c26de12p+1, 0x1.a2895154d03ddp+0,
    -0x1.6e2dc095fccafp+0, 0x1.4102900c4578ep+0, -0x1.18a0b5ee7a836p+0, 0x1.ea770368cc1fbp-1,
    -0x1.ac6204f2a5dcfp-1, 0x1.75c90f058b9aep-1, -0x1.45896da4f141p-1, 0x1.1be6c07e451f9p-1,
    -0x1.eeea359cab8c2p-2, 0x1.67ae00029311ep-2, -0x1.00035852c50b2p-2, 0x1.5bba171676338p-1,
    0x1.193bed4dff243p+1, -0x1.bd1e50d219bfdp-55, 0, 0, 0, 0x1.ffe89f1ed2a23p-8,
    -0x1.3c9603f7716e6p-7, 0x1.478edf9b28a8fp-7, -0x1.9a00802bf6ed4p-7, 0x1.03c52ba782712p-6,
    -0x1.445a341919631p-6, 0x1.94b47448759dfp-6, -0x1.f904551ec977fp-6, 0x1.3ae6e47f17dbfp-5,
    -0x1.8851703951731p-5, 0x1.e786766ee78e1p-5, -0x1.2e2eae25ca25bp-4, 0x1.7f9fa381bdfap-4,
    -0x1.d63d0e74df2bbp-4, 0x1.3002af3453b93p-4, -0x1.d6382492b01d4p-4, 0x1.3be45b6cf36b7p-1,
    0x1.193bed4dff243p+1, -0x1.bd1e50d219bfdp-55, 0, 0, 0, 0, 0, 0x1.284682f81d29p-14,
    -0x1.019fb9ef7cfa5p-13, 0x1.9f8051ea9c0e8p-13, -0x1.6b0e5ef0df9a6p-12, 0x1.3dbf96917dec1p-11,
    -0x1.152e9787bf61fp-10, 0x1.e3364f2175c7dp-10, -0x1.a419b9549336cp-9, 0x1.6923d869f7624p-8,
    -0x1.3cd21838abfb6p-7, 0x1.37fc80c79d068p-6, -0x1.ad98d066ce786p-6, -0x1.d469db9d729f2p-7,
    -0x1.867c1373ab278p-4, 0x1.22cfeeb1d10f8p-1, 0x1.193bed4dff243p+1, -0x1.bd1e50d219bfdp-55, 0,
    0, 0, 0x1.fbe93f052c1cfp-25, -0x1.39cccbc837a8dp-23, 0x1.442587414f3a6p-22,
    -0x1.951f1398dac94p-21, 0x1.00398ba73a993p-19, -0x1.3f2a16d7442e6p-18, 0x1.8cf8f3e96baa5p-17,
    -0x1.ee75bb359f5d5p-16, 0x1.3450f2f125439p-14, -0x1.71dd68ec71a39p-13, 0x1.aaed5096f51afp-12,
    -0x1.649ba1e66cc05p-10, 0x1.2be166e76a0f8p-8, 0x1.2b6474ff6dc6fp-9, -0x1.1467c732d3354p-5,
    -0x1.1caff92120a76p-3, 0x1.ed5db255dc7a6p-2, 0x1.193bed4dff243p+1, -0x1.bd1e50d219bfdp-55, 0,
    0, 0, 0, 0, 0x1.22dde8ff4e124p-29, -0x1.f8b812e31c7bfp-28, 0x1.956222f1c2dcbp-26,
    -0x1.5f0f3325ce7f6p-24, 0x1.34376e6f3af88p-22, -0x1.1b955922b06a1p-20, 0x1.c6091be852d27p-19,
    -0x1.79e6fddb69dd3p-18, 0x1.5dd4617b1ac87p-15, -0x1.1334803a2ba93p-11, 0x1.55a663559d96ep-11,
    0x1.7902835d053adp-7, -0x1.3015ba4ce7c82p-7, -0x1.7dff50dc4ecaep-3, 0x1.4264b0f29f80bp-2,
    0x1.5b7fe4e87b02ep+2, 0x1.dfe7bac228e8cp-52, 0, 0, 0, 0x1.8d419f4802148p-43,
    -0x1.eb40a21dddf21p-41, 0x1.05eb26b158efp-38, -0x1.323ddcbc42e4fp-36, 0x1.f5117006eb313p-35,
    -0x1.16f651d265ae2p-31, 0x1.051f96862e45dp-27, -0x1.6cad974e6d9a2p-29, -0x1.3e900e0b757d9p-21,
    -0x1.d50f21d4978eep-21, 0x1.b537c36e037dap-15, 0x1.3252092436fd1p-16, -0x1.33759d07a5f56p-9,
    -0x1.fe4cca648ce84p-13, 0x1.b8e3538e08b5ep-5, -0x1.cc11315ecdbcp-7, -0x1.6061c9e28e6dep-2,
    0x1.5b7fe4e87b02ep+2, 0x1.dfe7bac228e8cp-52, 0, 0, 0, 0, 0, -0x1.37253bf0407dfp-45,
    0x1.0395cfa4faf5dp-39, 0x1.d1ffd0d12224ap-37, -0x1.c024ab02328b3p-32, -0x1.dc8fa4fdecf46p-30,
    0x1.ea030c1c30647p-25, 0x1.76d45aac3a13p-23, -0x1.7c9144343d12ep-18, -0x1.302ca2662625dp-17,
    0x1.6cb831b80f2b2p-12, 0x1.0ccc361596436p-13, -0x1.75d1036fba5d9p-7, 0x1.14b175d6a48cbp-7,
    0x1.11ebc901cd54p-3, -0x1.8abc976edd4bdp-3};
