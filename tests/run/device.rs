//! The CPU device over memory that its caller owns.

use cuf_runner::cpu::{self, Borrowed, Fault, Kernel, Options};
use cuf_runner::launch::{Image, Parameter, Shape};

/// `if (i < n) y[i] += x[i]`, for words `x` and bytes `y`.
const PTX: &str = ".version 7.0\n.target sm_80\n.address_size 64
.visible .entry k(.param .u32 n, .param .u64 x, .param .u64 y) {
    .reg .b32 %r<8>; .reg .b64 %rd<8>; .reg .pred %p<2>;
    ld.param.u32 %r1, [n]; ld.param.u64 %rd1, [x]; ld.param.u64 %rd2, [y];
    mad.lo.u32 %r2, %ctaid.x, %ntid.x, %tid.x;
    setp.ge.u32 %p1, %r2, %r1;
    @%p1 ret;
    mad.wide.u32 %rd3, %r2, 4, %rd1; mad.wide.u32 %rd4, %r2, 1, %rd2;
    ld.global.u32 %r3, [%rd3]; ld.global.u8 %r4, [%rd4];
    add.u32 %r5, %r3, %r4;
    st.global.u8 [%rd4], %r5;
}";

#[test]
fn one_kernel_serves_many_launches_and_touches_only_what_it_addresses() {
    let kernel = Kernel::new(PTX, "k", &[]).unwrap();
    let (mut x, mut y) = ([1, 2, 3, 4, 5, cpu::POISON], [0_u8; 8]);
    let mut launch = |n: u32, blocks, threads| {
        let buffer = |start, bytes| Borrowed { start, bytes, may_change: true, is_unset: false };
        // The first has no known size, and the second starts off a word.
        let buffers =
            [buffer(x.as_mut_ptr().cast(), u32::MAX as usize), buffer(y[1..].as_mut_ptr(), 6)];
        let values = [Image::plain(n.to_le_bytes()), Image::pointer_to(0), Image::pointer_to(1)];
        let shape = Shape { grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes: 0 };
        let options = Options { check: true, poison: true, ..Options::default() };
        // SAFETY: no thread goes past `n`.
        unsafe { kernel.launch(shape, &values.map(Parameter::Value), &buffers, options) }.unwrap()
    };
    assert!(launch(5, 1, 128).findings.is_empty());
    assert!(launch(3, 4, 2).findings.is_empty());
    let findings = launch(6, 1, 6).findings;
    assert!(matches!(&findings[..], [it] if matches!(it.fault, Fault::UninitialisedGlobal(_))));
    assert_eq!(y, [0, 3, 6, 9, 8, 10, cpu::POISON as u8, 0]);
}
