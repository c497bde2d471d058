//! The device maths, compiled and run by us, against the C library in long double.
//!
//! `CUF_SAMPLES` sets how many random arguments each function gets, and `--nocapture` shows the
//! largest errors.

use std::fmt::Write;

use libtest_mimic::Trial;

use crate::support::{Folder, test_file};
use crate::trial;

/// The error bounds of the CUDA Programming Guide, in ulps of single and double precision; of the
/// OpenCL specification for the functions that CUDA lacks. `n` is an integer argument.
#[rustfmt::skip]
const FUNCTIONS: [&[(&str, [u64; 2])]; 4] = [
    &[
        ("exp(x)", [2, 1]), ("exp2(x)", [2, 1]), ("exp10(x)", [2, 1]), ("expm1(x)", [1, 1]),
        ("log(x)", [1, 1]), ("log2(x)", [1, 1]), ("log10(x)", [2, 1]), ("log1p(x)", [1, 1]),
        ("sinh(x)", [3, 2]), ("cosh(x)", [2, 1]), ("tanh(x)", [2, 1]),
        ("asinh(x)", [3, 3]), ("acosh(x)", [4, 3]), ("atanh(x)", [3, 2]),
        ("pow(x, y)", [4, 2]), ("cbrt(x)", [1, 1]), ("rcbrt(x)", [1, 1]), ("rsqrt(x)", [2, 1]),
        ("hypot(x, y)", [3, 2]),
    ],
    &[
        ("sin(x)", [2, 2]), ("cos(x)", [2, 2]), ("tan(x)", [4, 2]), ("sinpi(x)", [1, 2]),
        ("cospi(x)", [1, 2]), ("asin(x)", [2, 2]), ("acos(x)", [2, 2]), ("atan(x)", [2, 2]),
        ("atan2(x, y)", [3, 2]), ("fmod(x, y)", [0, 0]), ("remainder(x, y)", [0, 0]),
        ("round(x)", [0, 0]), ("nextafter(x, y)", [0, 0]), ("ldexp(x, n)", [0, 0]), ("logb(x)", [0, 0]),
    ],
    &[
        ("erf(x)", [2, 2]), ("erfc(x)", [4, 5]), ("erfcx(x)", [4, 4]), ("erfinv(x)", [2, 5]),
        ("erfcinv(x)", [4, 6]), ("tgamma(x)", [5, 10]), ("lgamma(x)", [6, 4]),
        ("j0(x)", [9, 7]), ("j1(x)", [9, 7]), ("y0(x)", [9, 7]), ("y1(x)", [9, 7]),
        // CUDA bounds only their absolute error, and only for large arguments.
        ("jn(n, x)", [9, 64]), ("yn(n, x)", [9, 64]),
    ],
    &[("powr(x, y)", [16, 16]), ("pown(x, n)", [16, 16]), ("rootn(x, n)", [16, 16]), ("tanpi(x)", [6, 6])],
];

#[rustfmt::skip]
const SPECIAL: [f64; 16] = [
    0.0, 0.5, 1.0, 2.0, 3.0, 2.5, 89.3, 710.4, 1e-45, 5e-324, 3.4e38, f64::MAX, f64::INFINITY, f64::NAN,
    std::f64::consts::FRAC_PI_2,
    // The double that is nearest to a multiple of pi/2.
    5.319372648326541e255,
];

pub fn trials() -> Vec<Trial> {
    let cases = (0..FUNCTIONS.len()).flat_map(|group| [(group, 32), (group, 64)]);
    cases
        .map(|(group, bits)| trial(format!("maths::{group}::f{bits}"), move || check(group, bits)))
        .collect()
}

fn check(group: usize, bits: u32) {
    let (functions, is_opencl) = (FUNCTIONS[group], group == 3);
    let arguments = arguments(bits);
    let (real, count) = (if bits == 32 { "float" } else { "double" }, arguments.len());
    let (file, kernel, space, index, suffix) = match is_opencl {
        true => ("k.cl", "kernel", "global", "get_global_id(0)", ""),
        false => (
            "k.cu",
            "__global__",
            "",
            "blockIdx.x * blockDim.x + threadIdx.x",
            if bits == 32 { "f" } else { "" },
        ),
    };
    let mut source = format!(
        "{kernel} void k({space} const double *in, {space} double *out) {{
            int i = {index};
            if (i >= {count}) return;
            {real} x = in[3 * i], y = in[3 * i + 1];
            int n = in[3 * i + 2];\n"
    );
    let mut questions = String::new();
    for (row, (call, _)) in functions.iter().enumerate() {
        let (name, parameters) = call.split_once('(').unwrap();
        let parameters = if parameters.starts_with('n') { "abs(n), x)" } else { parameters };
        _ = writeln!(source, "out[{row} * {count} + i] = {name}{suffix}({parameters};");
        for &[x, y, n] in &arguments {
            let y = match parameters {
                "abs(n), x)" => n.abs(),
                "x, n)" => n,
                _ => y,
            };
            _ = writeln!(questions, "{name} {bits} {:x} {:x}", x.to_bits(), y.to_bits());
        }
    }
    let folder = Folder::with(file, &(source + "}"));
    folder.save("in.npy", &[3 * count as u64], arguments.iter().flatten().copied());
    let (grid, results) = (count.div_ceil(128), functions.len() * count);
    let launch = format!("--grid {grid} --block 128 --arg in=in.npy --arg out=zeros:{results}");
    folder.clean_report(&format!("{file} {launch} --no-check --timeout 600 --out ."));

    let (actual, expected) = (folder.load("out.npy").values(), reference(&folder, &questions));
    for (row, &(call, bounds)) in functions.iter().enumerate() {
        let errors = arguments.iter().zip(row * count..).map(|(arguments, at)| {
            let is_excused = has_absolute_bound(call, arguments)
                && (actual[at] - expected[at]).abs() < if bits == 32 { 2.2e-6 } else { 5e-12 };
            (if is_excused { 0 } else { ulps(actual[at], expected[at], bits) }, at)
        });
        let (error, at) = errors.max().unwrap();
        println!("{call} in f{bits}: {error} ulp");
        let (bound, arguments) = (bounds[usize::from(bits == 64)], arguments[at % count]);
        assert!(
            error <= bound,
            "{call} of {arguments:?} is {:?}, not {:?}",
            actual[at],
            expected[at]
        );
    }
}

/// Where these functions pass through zero, CUDA gives no relative bound.
fn has_absolute_bound(call: &str, &[x, _, n]: &[f64; 3]) -> bool {
    match call {
        "lgamma(x)" => (-23.0001..-2.2637).contains(&x),
        "jn(n, x)" | "yn(n, x)" => x.abs() >= n.abs() || x.abs() < 1e-7,
        _ => call.starts_with(['j', 'y']) && x.abs() >= 8.0,
    }
}

fn arguments(bits: u32) -> Vec<[f64; 3]> {
    let mut random = fastrand::Rng::with_seed(bits.into());
    let special: Vec<f64> = SPECIAL.into_iter().flat_map(|value| [value, -value]).collect();
    let mut pairs: Vec<[f64; 2]> =
        special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();
    let mut sample = || {
        let sign = if random.u8(..3) == 0 { -1.0 } else { 1.0 };
        sign * match random.u8(..8) {
            0 if bits == 32 => f32::from_bits(random.u32(..)).into(),
            0 => f64::from_bits(random.u64(..)),
            1 => (70.0 * random.f64() - 35.0).exp2(),
            2 => 1.0 + (random.f64() - 0.5) * (-f64::from(random.u32(..bits))).exp2(),
            kind => random.f64() * [1.0, 2.0, 10.0, 30.0, 760.0][usize::from(kind - 3)],
        }
    };
    let samples = std::env::var("CUF_SAMPLES").map_or(512, |count| count.parse().unwrap());
    pairs.extend((0..samples).map(|_| [sample(), sample()]));
    let round = |value: f64| if bits == 32 { f64::from(value as f32) } else { value };
    pairs.into_iter().map(|[x, y]| [round(x), round(y), random.i8(-20..=20).into()]).collect()
}

fn reference(folder: &Folder, questions: &str) -> Vec<f64> {
    std::fs::copy(test_file("tools_run/maths/reference.c"), folder.path("reference.c")).unwrap();
    folder.tool("cc", "reference.c -lm -o reference");
    folder.write("questions", questions);
    let mut command = folder.command(folder.path("reference").to_str().unwrap(), "");
    let output =
        command.stdin(std::fs::File::open(folder.path("questions")).unwrap()).output().unwrap();
    let answers = String::from_utf8(output.stdout).unwrap();
    answers.lines().map(|line| f64::from_bits(u64::from_str_radix(line, 16).unwrap())).collect()
}

/// A wrong NaN, and a zero of the wrong sign, are infinitely far off.
fn ulps(actual: f64, expected: f64, bits: u32) -> u64 {
    let rank =
        |value: f64| if bits == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
    match (actual.is_nan(), expected.is_nan()) {
        (true, true) => 0,
        (false, false) => rank(actual).abs_diff(rank(expected)),
        _ => u64::MAX,
    }
}
