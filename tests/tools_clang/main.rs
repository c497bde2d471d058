//! The table of OpenCL builtins, against clang 22: which exist in each version, and what they return.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use cuf_c::builtins::{self, Builtin, BuiltinKind, Shape};
use cuf_c::hir::Program;
use cuf_c::types::Space;
use cuf_c::{Dialect, Version};
use serde_json::Value;

#[test]
fn opencl_1_0() {
    check(Version(100));
}

#[test]
fn opencl_1_1() {
    check(Version(110));
}

#[test]
fn opencl_1_2() {
    check(Version(120));
}

#[test]
fn opencl_2_0() {
    check(Version(200));
}

#[test]
fn opencl_3_0() {
    check(Version(300));
}

/// One line of the generated file: a function that uses a builtin.
struct Probe {
    parameters: String,
    body: String,
    is_valid: bool,
}

fn check(version: Version) {
    let dialect = Dialect::OpenCl(version);
    let probes: Vec<_> =
        builtins::all(dialect).iter().flat_map(|builtin| probes(builtin, dialect)).collect();
    let mut text = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    for (index, probe) in probes.iter().enumerate() {
        text += &format!("void probe{index}({}) {{ {} }}\n", probe.parameters, probe.body);
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("builtins.cl");
    fs::write(&path, &text).unwrap();

    let clang = Command::new("clang-22")
        .args([
            "-target",
            "spir64",
            "-fsyntax-only",
            "-ferror-limit=0",
            "-fno-caret-diagnostics",
            "-fno-spell-checking",
            "-w",
        ])
        .arg(format!("-cl-std=CL{version}"))
        .arg(&path)
        .output()
        .expect("clang-22 is on the PATH");
    let by_clang: BTreeMap<usize, String> = (String::from_utf8_lossy(&clang.stderr).lines())
        .filter_map(|line| {
            let (place, message) = line.split_once(": error: ")?;
            Some((place.rsplit(':').nth(1)?.parse().ok()?, message.to_owned()))
        })
        .collect();
    let ours = Command::new(env!("CARGO_BIN_EXE_cuf-check"))
        .args([
            "--isolated",
            "--output-format",
            "json",
            "--select",
            "error,unavailable-feature",
            &format!("--cl-std=CL{version}"),
        ])
        .arg(&path)
        .output()
        .unwrap();
    let by_us: BTreeMap<usize, String> =
        (serde_json::from_slice::<Vec<Value>>(&ours.stdout).unwrap().iter())
            .map(|it| (it["line"].as_u64().unwrap() as usize, it["message"].to_string()))
            .collect();

    let mut faults = Vec::new();
    for (probe, line) in probes.iter().zip(2..) {
        for (judge, errors) in [("clang", &by_clang), ("cuf", &by_us)] {
            let verdict = errors.get(&line).map_or("accepted", String::as_str);
            let is_absent =
                verdict.contains("undeclared identifier") || verdict.contains(" needs ");
            let agrees = if probe.is_valid { verdict == "accepted" } else { is_absent };
            if !agrees {
                faults.push(format!("({}) {} -- {judge}: {verdict}", probe.parameters, probe.body));
            }
        }
    }
    assert!(
        faults.is_empty(),
        "{} of {} calls differ:\n{}",
        faults.len(),
        probes.len(),
        faults.join("\n")
    );
}

fn probes(builtin: &Builtin, dialect: Dialect) -> Vec<Probe> {
    let name = builtin.name.as_str();
    let is_valid = builtin.is_available(dialect);
    let plain = |body: String| vec![Probe { parameters: "void".to_owned(), body, is_valid }];
    match builtin.kind {
        BuiltinKind::Type => plain(format!("(void)sizeof({name});")),
        BuiltinKind::Constant | BuiltinKind::Variable => {
            plain(format!("_Static_assert({name} == {}, \"\");", builtin.value().unwrap()))
        }
        _ if !is_valid => plain(format!("{name}();")),
        BuiltinKind::Generic => generic_forms(builtin)
            .into_iter()
            .map(|(types, result)| call(name, &types, &result))
            .collect(),
        BuiltinKind::Function => {
            let mut program = Program::default();
            program.dialect = dialect;
            let text = |shape: &Shape| {
                let ty = shape.intern(&program.types);
                let is_private = shape.pointee.is_some_and(|it| it.space == Space::Private);
                format!("{}{}", if is_private { "private " } else { "" }, program.type_text(ty))
            };
            let overloads =
                builtin.overloads().iter().filter(|it| it.availability.holds_in(dialect));
            overloads
                .map(|it| {
                    call(
                        name,
                        &it.parameters.iter().map(&text).collect::<Vec<_>>(),
                        &text(&it.result),
                    )
                })
                .collect()
        }
    }
}

/// A type that starts with `^` is a block literal, to be passed as it stands.
fn call(name: &str, types: &[String], result: &str) -> Probe {
    let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
    for (index, ty) in types.iter().enumerate() {
        if ty.starts_with('^') {
            arguments.push(ty.clone());
        } else {
            parameters.push(format!("{ty} a{index}"));
            arguments.push(format!("a{index}"));
        }
    }
    let call = format!("{name}({})", arguments.join(", "));
    let body = format!(
        "_Static_assert(__builtin_types_compatible_p(__typeof__({call}), {result}), \"\");"
    );
    Probe { parameters: parameters.join(", "), body, is_valid: true }
}

/// The signatures in the table, with one choice of types.
fn generic_forms(builtin: &Builtin) -> Vec<(Vec<String>, String)> {
    let form = |signature: String| {
        let (result, parameters) =
            signature.trim_end_matches(')').split_once(&format!("{}(", builtin.name)).unwrap();
        let gentype = if builtin.name.starts_with("as_") { result } else { "int" };
        let block = if parameters.ends_with("...") { "^(local void *p) {}" } else { "^{}" };
        let types = parameters.split(", ").filter(|&it| it != "...").map(|parameter| {
            let ty = parameter.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
            if ty == "block " { block.to_owned() } else { ty.replace("gentype", gentype) }
        });
        (types.collect(), result.replace("gentype", gentype))
    };
    builtin.signatures().map(|(signature, _)| form(signature)).collect()
}
