//! The race detector against the definition of a race, on random kernels.

use std::collections::HashMap;
use std::fmt::Write;

use cuf_runner::cpu::{self, Fault, Options};
use cuf_runner::launch::{Buffer, Image, Launch, Parameter, Shape};
use fastrand::Rng;

const CASES: u32 = 1000;
const WORDS: u32 = 1 << 13;

/// Each thread whose number has none of the bits of `skipped` uses `width` words from
/// `first + step * (thread >> shift)` on. It does so twice, and stores 0 the first time.
#[derive(Debug, Clone, Copy)]
struct Access {
    writes: bool,
    width: u32,
    first: u32,
    step: u32,
    shift: u32,
    skipped: u32,
    follows_barrier: bool,
}

#[derive(Debug)]
struct Case {
    is_shared: bool,
    blocks: u32,
    threads: u32,
    accesses: Vec<Access>,
}

impl Case {
    /// Most accesses keep to the thread's own structure, so that many cases have no race.
    fn random(rng: &mut Rng) -> Case {
        let size = [1, 2, 3, 4, 6, 12, 20][rng.usize(..7)];
        let count = rng.usize(1..6);
        let access = |_| {
            let (width, writes) = (if size % 2 == 0 { rng.u32(1..=2) } else { 1 }, rng.bool());
            let mut rarely = |most: u32| if rng.u32(..10) == 0 { rng.u32(1..=most) } else { 0 };
            let (neighbour, wider, shift) = (rarely(70), rarely(1), rarely(7));
            Access {
                writes,
                width,
                first: neighbour * size + rng.u32(..size / width) * width,
                step: size + wider * width,
                shift,
                skipped: [0, 0, 1, 5, 16, 64][rng.usize(..6)],
                follows_barrier: rng.u32(..4) == 0,
            }
        };
        let accesses = (0..count).map(access).collect();
        let threads = [7, 64, 96, 128][rng.usize(..4)];
        Case { is_shared: rng.bool(), blocks: rng.u32(1..=2), threads, accesses }
    }

    fn has_race(&self) -> bool {
        let (mut seen, mut phase) = (HashMap::<_, Vec<(u32, u32, bool)>>::new(), 0);
        for access in &self.accesses {
            phase += u32::from(access.follows_barrier);
            for thread in (0..self.blocks * self.threads).filter(|it| it & access.skipped == 0) {
                let (block, start) =
                    (thread / self.threads, access.first + access.step * (thread >> access.shift));
                for word in start..start + access.width {
                    let earlier = seen.entry((self.is_shared.then_some(block), word)).or_default();
                    let races = |&(other, then, wrote): &(u32, u32, bool)| {
                        let is_ordered =
                            other == thread || other / self.threads == block && then < phase;
                        (wrote || access.writes) && !is_ordered
                    };
                    if earlier.iter().any(races) {
                        return true;
                    }
                    earlier.push((thread, phase, access.writes));
                }
            }
        }
        false
    }

    fn ptx(&self) -> String {
        let mut text = format!(
            ".version 7.0\n.target sm_80\n.address_size 64\n.shared .align 8 .b32 tile[{WORDS}];
            .visible .entry k(.param .u64 array) {{
            .reg .b32 %r<8>; .reg .b64 %rd<4>; .reg .pred %p<3>;
            ld.param.u64 %rd1, [array]; mov.u32 %r7, tile;
            mad.lo.u32 %r1, %ctaid.x, %ntid.x, %tid.x;\n"
        );
        for (index, it) in self.accesses.iter().enumerate() {
            let Access { first, step, shift, skipped, .. } = *it;
            let (space, address) =
                if self.is_shared { ("shared", "%r6") } else { ("global", "%rd2") };
            let (shape, data) = if it.width == 2 { (".v2", "{%r4, %r5}") } else { ("", "%r4") };
            let operation = match it.writes {
                true => format!("st.{space}{shape}.u32 [{address}], {data}"),
                false => format!("ld.{space}{shape}.u32 {data}, [{address}]"),
            };
            _ = writeln!(
                text,
                "{barrier}
                shr.u32 %r2, %r1, {shift}; mad.lo.u32 %r2, %r2, {step}, {first};
                mad.wide.u32 %rd2, %r2, 4, %rd1; mad.lo.u32 %r6, %r2, 4, %r7;
                and.b32 %r3, %r1, {skipped}; setp.eq.u32 %p1, %r3, 0; mov.u32 %r3, 0;
                again{index}:
                mad.lo.u32 %r4, %r1, 8, {index}; add.u32 %r4, %r4, 1; mul.lo.u32 %r4, %r4, %r3;
                mov.u32 %r5, %r4;
                @%p1 {operation};
                add.u32 %r3, %r3, 1; setp.lt.u32 %p2, %r3, 2; @%p2 bra again{index};",
                barrier = if it.follows_barrier { "bar.sync 0;" } else { "" }
            );
        }
        text + "}"
    }

    fn is_reported(&self) -> bool {
        let contents = Image::plain(vec![0; 4 * WORDS as usize]);
        let mut launch = Launch {
            entry: "k".into(),
            shape: Shape {
                grid: [self.blocks, 1, 1],
                block: [self.threads, 1, 1],
                shared_bytes: 0,
            },
            parameters: vec![Parameter::Value(Image::pointer_to(0))],
            buffers: vec![Buffer { contents, may_change: true, ..Buffer::default() }],
            ..Launch::default()
        };
        let options = Options { check: true, ..Options::default() };
        let findings = cpu::run(&self.ptx(), &mut launch, options).unwrap().findings;
        assert!(!findings.iter().any(|it| matches!(it.fault, Fault::OutOfBounds(..))), "{self:?}");
        findings.iter().any(|it| matches!(it.fault, Fault::Race(..)))
    }
}

#[test]
fn plain_accesses_are_reported_exactly_if_they_race() {
    let (mut rng, mut racing) = (Rng::with_seed(1), 0);
    for _ in 0..CASES {
        let case = Case::random(&mut rng);
        let has_race = case.has_race();
        assert_eq!(case.is_reported(), has_race, "{case:#?}");
        racing += u32::from(has_race);
    }
    assert!((CASES / 10..CASES / 2).contains(&racing), "{racing}");
}
