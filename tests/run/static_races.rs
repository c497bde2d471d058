//! On seeded random kernels, the CPU device confirms each race that `cuf-check` warns of.
//! `CUF_SEEDS=100..200` runs other seeds.

use fastrand::Rng;
use serde_json::Value;

use crate::support::{Folder, items};

struct Language {
    file: &'static str,
    /// With `t` for the thread and `g` for its global index, both from 0, and the body at `…`.
    kernel: &'static str,
    barrier: &'static str,
    element: fn(&str, &str) -> String,
    repeat: fn(usize, &str) -> String,
    end: &'static str,
}

const FORTRAN: Language = Language {
    file: "k.cuf",
    kernel: "attributes(global) subroutine k(a, out)
integer :: a(0:1023), out(0:127), t, g, i, x
integer, shared :: s(0:255)
t = threadIdx%x - 1; g = (blockIdx%x - 1) * 64 + t; i = 0; x = g
s(t) = t; s(t + 64) = t + 64; s(t + 128) = t + 128; s(t + 192) = t + 192
call syncthreads()
…
out(g) = x
end
subroutine host(a, out)
integer, device :: a(1024), out(128)
call k<<<2, 64>>>(a, out)
end",
    barrier: "call syncthreads()",
    element: |array, index| format!("{array}({index})"),
    repeat: |trips, body| format!("do i = 0, {}\n{body}\nend do\ni = 0", trips - 1),
    end: "",
};

const HIP: Language = Language {
    file: "k.hip",
    kernel: "__global__ void k(int *a, int *out) {
__shared__ int s[256];
int t = threadIdx.x, g = blockIdx.x * 64 + t, i = 0, x = g;
s[t] = t; s[t + 64] = t + 64; s[t + 128] = t + 128; s[t + 192] = t + 192;
__syncthreads();
…
out[g] = x;
}
void host(int *a, int *out) { k<<<2, 64>>>(a, out); }",
    barrier: "__syncthreads();",
    element: |array, index| format!("{array}[{index}]"),
    repeat: |trips, body| format!("for (i = 0; i < {trips}; i++) {{\n{body}\n}}\ni = 0;"),
    end: ";",
};

fn element(language: &Language, random: &mut Rng) -> String {
    let shared =
        ["t", "t", "t", "t + 1", "63 - t", "2 * t", "2 * t + 1", "t + 64 * i", "t / 2", "i"];
    let global = ["g", "g", "g", "g + 1", "t", "2 * g", "g + 128 * i", "g + 512"];
    let (array, indices) =
        if random.u8(..4) == 0 { ("a", &global[..]) } else { ("s", &shared[..]) };
    (language.element)(array, random.choice(indices).unwrap())
}

fn statement(language: &Language, random: &mut Rng) -> String {
    let guards = ["t == 0", "t < 32", "t >= 32", "t < 16 - i", "t > 1", "g == 70"];
    let guard =
        if random.bool() { "".into() } else { format!("if ({}) ", random.choice(guards).unwrap()) };
    let (place, end) = (element(language, random), language.end);
    // No two writes store the same value, which would be no race.
    let stamp = 1000 * random.u32(1..10_000);
    match random.u8(..7) {
        0 | 1 => language.barrier.into(),
        2 | 3 => format!("{guard}x = x + {place}{end}"),
        4 | 5 => format!("{guard}{place} = {stamp} + 200 * i + g{end}"),
        _ => format!("{guard}{place} = {place} + {stamp}{end}"),
    }
}

fn kernel(language: &Language, random: &mut Rng) -> String {
    let statements = |random: &mut Rng| {
        (0..random.usize(1..4)).map(|_| statement(language, random)).collect::<Vec<_>>().join("\n")
    };
    let parts: Vec<String> = (0..2)
        .map(|_| match random.bool() {
            true => (language.repeat)(random.usize(2..4), &statements(random)),
            false => statements(random),
        })
        .collect();
    language.kernel.replace('…', &parts.join("\n"))
}

fn lines(finding: &Value) -> Vec<u64> {
    let related = finding["related"].as_array().into_iter().flatten();
    [finding].into_iter().chain(related).filter_map(|place| place["line"].as_u64()).collect()
}

/// The lines on which the CPU device finds races.
fn racing_lines(file: &str, source: &str) -> Vec<u64> {
    let launch = "--grid 2 --block 64 --arg a=iota:1024 --arg out=zeros:128";
    let report = Folder::with(file, source).report(&format!("--isolated {file} {launch}"));
    let races = items(&report["findings"]).iter().filter(|it| it["code"] == "data-race");
    races.flat_map(lines).collect()
}

/// The device remembers only the latest accesses to a place, so other races could hide this one.
fn without_other_accesses(source: &str, kept: &[u64]) -> String {
    let is_access = |line: &str| line.contains("x = x +") || line.contains("000");
    let keep = |(line, number)| if !is_access(line) || kept.contains(&number) { line } else { "" };
    source.lines().zip(1..).map(keep).collect::<Vec<_>>().join("\n")
}

#[test]
fn each_warning_is_confirmed() {
    let seeds = std::env::var("CUF_SEEDS").unwrap_or("0..40".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let (mut warnings, mut racy, mut warned) = (0, 0, 0);
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let language = [&FORTRAN, &HIP][seed as usize % 2];
        let (file, source) = (language.file, kernel(language, &mut Rng::with_seed(seed)));
        let options = format!("--isolated --exit-zero --ignore hint --output-format json {file}");
        let output = Folder::with(file, &source).tool(env!("CARGO_BIN_EXE_cuf-check"), &options);
        let checked: Vec<Value> = serde_json::from_str(&output).unwrap();
        for warning in &checked {
            let own = lines(warning);
            let found = racing_lines(file, &without_other_accesses(&source, &own));
            assert!(found.iter().any(|it| own.contains(it)), "seed {seed}: {warning}\n{source}");
        }
        warnings += checked.len();
        warned += usize::from(!checked.is_empty());
        racy += usize::from(!racing_lines(file, &source).is_empty());
    }
    println!("{warnings} warnings confirmed; warned of {warned} of {racy} kernels that race");
    assert!(warned * 10 >= racy * 9 && racy > 0, "warned of {warned} of {racy}");
}
