//! Calls generated from the builtin tables: all must assemble, and OpenCL's functions of numbers
//! must give PoCL's answers.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use cuf_c::builtins::{self, Builtin, Overload, Shape, Side};
use cuf_c::types::{Scalar, Space, Type};
use cuf_c::{Dialect, Version};

/// Some of their arguments cannot come from memory.
const TAKE_CONSTANTS: &[&str] =
    &["amdgcn_ds_swizzle", "_dpp", "amdgcn_sdot4", "amdgcn_udot4", "amdgcn_sudot4"];

/// The builtins that `docs/ptx.md` says are left out, by a part of their names.
const LEFT_OUT: &[&str] = &[
    "amd_",
    "dot_acc",
    "dot_4x8",
    "get_fence",
    "cyl_bessel",
    "clock_read_hilo",
    "_ballot_",
    "inverse_ballot",
    "_mask",
    "clustered",
    "sub_group_rotate",
    "logical",
    "all_equal",
    "printf",
];

const THREADS: usize = 96;
const INTEGERS: [i64; 17] = [
    0,
    1,
    -1,
    2,
    7,
    127,
    128,
    -128,
    32767,
    -32768,
    0x7fff_ffff,
    -0x8000_0000,
    i64::MAX,
    i64::MIN,
    0x1234_5678_9abc_def1,
    -0x0fed_cba9_8765_4321,
    33,
];
const FLOATS: [&str; 17] = [
    "0.0",
    "-0.0",
    "0.5",
    "-0.25",
    "1.0",
    "1.5",
    "2.5",
    "-2.5",
    "-3.0",
    "0.001",
    "100.7",
    "-129.5",
    "70000.5",
    "3e9",
    "INFINITY",
    "-INFINITY",
    "0.0 / 0.0",
];

fn numbers(shape: &Shape) -> Option<(Scalar, u8)> {
    match shape.base {
        Type::Scalar(scalar) | Type::Atomic(scalar) => Some((scalar, 1)),
        Type::Vector(scalar, lanes) => Some((scalar, lanes)),
        _ => None,
    }
}

fn type_text(dialect: Dialect, shape: &Shape) -> Option<String> {
    let base = match shape.base {
        Type::Void => "void".to_owned(),
        Type::Scalar(Scalar::UChar) => "unsigned char".to_owned(),
        Type::Scalar(scalar) => scalar.name().to_owned(),
        Type::Atomic(scalar) => format!("atomic_{}", scalar.name()),
        Type::Vector(scalar, lanes) => format!("{}{lanes}", scalar.name()),
        _ => return None,
    };
    Some(match shape.pointee {
        Some(qualifiers) if dialect.is_opencl() => format!("{} {base} *", qualifiers.space.name()),
        Some(_) => format!("{base} *"),
        None => base,
    })
}

/// The overloads on scalars, and one on vectors.
fn sample(builtin: &Builtin, dialect: Dialect) -> impl Iterator<Item = &Overload> {
    let lanes = |it: &Overload| {
        it.parameters.iter().chain([&it.result]).filter_map(numbers).map(|it| it.1).max()
    };
    let is_plain = |shape: &Shape| shape.pointee.is_none_or(|it| it.space != Space::Constant);
    let usable = builtin.overloads().iter().filter(move |it| {
        it.availability.holds_in(dialect)
            && it.availability.side != Side::Host
            && it.parameters.iter().all(is_plain)
    });
    let vector = usable
        .clone()
        .filter(move |it| lanes(it) > Some(1))
        .min_by_key(move |it| lanes(it).map(|n| n.abs_diff(3)));
    usable.filter(move |it| lanes(it) <= Some(1)).chain(vector)
}

/// A kernel for each section of a table, whose calls take their arguments from memory.
fn calls_of_everything(dialect: Dialect) -> String {
    let (head, global) = match dialect {
        Dialect::OpenCl(_) => ("kernel void", "global "),
        _ => ("__global__ void", ""),
    };
    let mut text = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n".to_owned();
    for (number, section) in
        builtins::all(dialect).chunk_by(|a, b| a.section == b.section).enumerate()
    {
        writeln!(text, "{head} section{number}({global}char *p) {{").unwrap();
        let is_wanted = |it: &&Builtin| {
            !LEFT_OUT.iter().chain(TAKE_CONSTANTS).any(|part| it.name.contains(part))
                && !it.name.contains("atomic_flag")
        };
        for builtin in section.iter().filter(is_wanted) {
            // Whole families share their code, so two of each will do.
            let overloads: Vec<&Overload> = sample(builtin, dialect).collect();
            let some = overloads.iter().step_by(overloads.len().saturating_sub(1).max(1));
            let is_left_out = |it: &&&Overload| {
                let narrow = |shape| numbers(shape).is_some_and(|it| it.0.size() < 4);
                (builtin.name.to_lowercase().contains("atomic") || builtin.name == "dot")
                    && it.parameters.iter().any(narrow)
            };
            for overload in
                some.filter(|it| !is_left_out(it)).take(if section.len() > 400 { 1 } else { 2 })
            {
                let at = |(slot, shape)| {
                    Some(format!("*({} {global}*)(p + {})", type_text(dialect, shape)?, 128 * slot))
                };
                let shapes = [&overload.result].into_iter().chain(&overload.parameters);
                let Some(places) = shapes.enumerate().map(at).collect::<Option<Vec<String>>>()
                else {
                    continue;
                };
                let is_void = overload.result == Shape { base: Type::Void, pointee: None };
                let target = if is_void { String::new() } else { format!("{} = ", places[0]) };
                writeln!(
                    text,
                    "  if (p[1024]++) {target}{}({});",
                    builtin.name,
                    places[1..].join(", ")
                )
                .unwrap();
            }
        }
        text.push_str("}\n");
    }
    text
}

#[test]
fn every_builtin_assembles() {
    let folder = tempfile::tempdir().unwrap();
    for (dialect, name) in [(Dialect::OpenCl(Version(200)), "k.cl"), (Dialect::Hip, "k.hip")] {
        let file = folder.path().join(name);
        std::fs::write(&file, calls_of_everything(dialect)).unwrap();
        super::assemble(&file, &["--cl-std=CL2.0"]);
    }
}

/// An argument that differs by thread, and lies where the function is defined.
fn argument(name: &str, position: usize, (scalar, lanes): (Scalar, u8)) -> String {
    let is_tame =
        ["native_", "half_", "fast_", "mad24", "mul24", "clamp", "smoothstep", "mix", "powr"]
            .iter()
            .any(|part| name.starts_with(part))
            || name.starts_with("convert_") && !name.contains("_sat") && scalar.is_float()
            || scalar.is_float()
                && ["min", "max", "normalize", "mad", "dot", "cross", "remquo", "lgamma_r"]
                    .contains(&name);
    let lane = |lane: u8| {
        let index = format!("(t * {} + t / 17 * {position} + {lane}) % 17", 2 * position + 1);
        match (is_tame, scalar.is_float()) {
            (true, _) => format!("({})({index} * 0.125 + {position} * 3 + 0.25)", scalar.name()),
            (_, true) => format!("({})floats[{index}]", scalar.name()),
            (_, false) => format!("({})integers[{index}]", scalar.name()),
        }
    };
    let parts: Vec<String> = (0..lanes).map(lane).collect();
    if lanes == 1 {
        parts.concat()
    } else {
        format!("({}{lanes})({})", scalar.name(), parts.join(", "))
    }
}

/// A kernel that stores the bits of each lane of each call, and what each row of them is.
fn calls_on_edge_values() -> (String, Vec<(String, Scalar)>) {
    let dialect = Dialect::OpenCl(Version(120));
    let sections = [
        "Maths",
        "Integers",
        "Common functions",
        "Geometry",
        "Relations",
        "Conversions",
        "Shuffles",
    ];
    let (mut body, mut rows) = (String::new(), Vec::new());
    for builtin in builtins::all(dialect).iter().filter(|it| sections.contains(&it.section)) {
        let name = builtin.name.as_str();
        // The maths library has tests of its own.
        let is_library = cuf_ir::Math::from_name(name).is_some();
        if is_library || name.starts_with("convert_") && name.contains(char::is_numeric) {
            continue;
        }
        let overloads: Vec<&Overload> = sample(builtin, dialect).collect();
        let step = if name.starts_with("convert_") { 3 } else { 1 };
        for overload in overloads.iter().skip(rows.len() % step).step_by(step) {
            let shapes = || overload.parameters.iter().chain([&overload.result]);
            let is_usable = |shape: &Shape| {
                numbers(shape).is_some_and(|it| it.0 != Scalar::Half)
                    && shape.pointee.is_none_or(|it| it.space == Space::Private)
            };
            if !shapes().all(is_usable) {
                continue;
            }
            let mut results = vec![("r", &overload.result)];
            let arguments = overload.parameters.iter().enumerate().map(|(position, shape)| {
                match shape.pointee {
                    Some(_) => {
                        results.push(("o", shape));
                        "&o".to_owned()
                    }
                    None => argument(name, position, numbers(shape).unwrap()),
                }
            });
            let call = format!("{name}({})", arguments.collect::<Vec<_>>().join(", "));
            body.push_str("  {");
            for (variable, shape) in &results {
                let ty = type_text(dialect, &Shape { pointee: None, ..(*shape).clone() }).unwrap();
                write!(body, " {ty} {variable};").unwrap();
            }
            write!(body, " r = {call};").unwrap();
            for (variable, shape) in results {
                let (scalar, lanes) = numbers(shape).unwrap();
                for lane in 0..lanes {
                    let value = if lanes == 1 {
                        variable.to_owned()
                    } else {
                        format!("{variable}.s{lane:x}")
                    };
                    let bits = if scalar.is_float() {
                        format!("as_long((double){value})")
                    } else {
                        value.clone()
                    };
                    write!(body, " out[{} + t] = {bits};", rows.len() * THREADS).unwrap();
                    rows.push((format!("{value} of {call}"), scalar));
                }
            }
            body.push_str(" }\n");
        }
    }
    // Division by a constant has code of its own for each kind of divisor.
    for scalar in [Scalar::Char, Scalar::Int, Scalar::UInt, Scalar::Long, Scalar::ULong] {
        for divisor in [
            "2",
            "3",
            "7",
            "-8",
            "-11",
            "64",
            "641",
            "0x7fffffff",
            "-0x80000000L",
            "0x7ffffffffffffff1",
        ] {
            for operator in ["/", "%"] {
                let (dividend, ty) = (argument("", 0, (scalar, 1)), scalar.name());
                let value = format!(
                    "{dividend} {operator} (({ty}){divisor} == 0 || ({ty}){divisor} == ({ty})-1 ? ({ty})5 : ({ty}){divisor})"
                );
                writeln!(body, "  out[{} + t] = {value};", rows.len() * THREADS).unwrap();
                rows.push((value, scalar));
            }
        }
    }
    let integers = INTEGERS.map(|it| format!("(long){}UL", it as u64)).join(", ");
    let tables = format!(
        "constant long integers[] = {{{integers}}};\nconstant double floats[] = {{{}}};",
        FLOATS.join(", ")
    );
    (
        format!(
            "{tables}\nkernel void k(global long *out) {{\n  int t = get_global_id(0);\n{body}}}\n"
        ),
        rows,
    )
}

fn run(file: &Path, device: &str, count: usize) -> Vec<i64> {
    let out = file.with_file_name(device);
    let output = Command::new(env!("CARGO_BIN_EXE_cuf-run"))
        .args([
            "--isolated",
            "--kernel=k",
            "--no-check",
            "--timeout=600",
            "--block=1",
            "--device",
            device,
        ])
        .args([format!("--grid={THREADS}"), format!("--arg=out=zeros:{count}")])
        .arg("--out")
        .args([&out, file])
        .output()
        .unwrap();
    assert!(output.status.success(), "{device}: {output:?}");
    let bytes = std::fs::read(out.join("out.npy")).unwrap();
    npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
}

#[test]
fn opencl_builtins_agree_with_pocl() {
    let folder = tempfile::tempdir().unwrap();
    let (file, (text, rows)) = (folder.path().join("k.cl"), calls_on_edge_values());
    std::fs::write(&file, text).unwrap();
    let [ours, theirs] = ["cpu", "opencl"].map(|device| run(&file, device, rows.len() * THREADS));
    let mut differences = Vec::new();
    for ((what, scalar), (ours, theirs)) in
        rows.iter().zip(ours.chunks(THREADS).zip(theirs.chunks(THREADS)))
    {
        let tolerance = match scalar {
            _ if what.contains("of convert_") || what.contains("of as_") => 0.0,
            _ if ["native_", "half_", "fast_"].iter().any(|it| what.contains(it)) => 2e-3,
            Scalar::Float => 2e-6,
            _ => 1e-14,
        };
        let differs = |(_, (a, b)): &(usize, (&i64, &i64))| {
            let [x, y] = [a, b].map(|&&bits| f64::from_bits(bits as u64));
            let is_close =
                x == y || x.is_nan() && y.is_nan() || (x - y).abs() <= tolerance * y.abs().max(1.0);
            a != b && !(scalar.is_float() && is_close)
        };
        if let Some((thread, (a, b))) = ours.iter().zip(theirs).enumerate().find(differs) {
            differences.push(format!("{what}, in thread {thread}: {a:#x}, and PoCL has {b:#x}"));
        }
    }
    assert!(rows.len() > 500 && differences.is_empty(), "{}", differences.join("\n"));
}
