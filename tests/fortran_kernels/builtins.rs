//! Calls of all that NVIDIA's device modules supply: each must compile.

use std::fmt::Write;
use std::process::Command;

use cuf_fortran::{bundled, intrinsics};

/// The procedures that `docs/ptx.md` says are left out, by the start of their names.
const LEFT_OUT: [&str; 5] = ["barrier_", "tma_", "fence_proxy", "globaltimer", "atomic_r2"];

/// A procedure of a bundled module, with a variable of the kernel for each dummy argument.
struct Specific {
    name: String,
    is_function: bool,
    arguments: Vec<String>,
}

/// The statements of a module, in lower case and with no comments.
fn statements(module: &str) -> Vec<String> {
    let lines = bundled::module(module).unwrap().text().lines();
    let code: Vec<&str> = lines.filter_map(|line| line.split('!').next()).map(str::trim).collect();
    code.join("\n").to_lowercase().replace("&\n", "").lines().map(str::to_owned).collect()
}

fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|it| !it.is_empty())
}

/// `real(4), value :: x` is passed `real4`, and `real(4) :: x(:)` is passed `real4s`.
fn variable_for(dummy: &str, body: &[String]) -> String {
    let declarations = body.iter().filter_map(|line| line.split_once(" :: "));
    let mut entities = declarations.flat_map(|(ty, list)| names(list).map(move |it| (ty, it)));
    let (ty, entity) = entities.find(|it| it.1.split('(').next() == Some(dummy)).unwrap();
    let word = ty.split(',').next().unwrap().replace(['(', ')'], "").replace("type*", "real4");
    if entity.contains('(') || ty.contains("dimension") { format!("{word}s") } else { word }
}

fn specifics(statements: &[String]) -> Vec<Specific> {
    let specific = |(index, line): (usize, &String)| {
        let (_, rest) = line.split_once(" function ").or(line.split_once(" subroutine "))?;
        let (name, rest) = rest.split_once('(')?;
        let arguments =
            names(rest.split_once(')')?.0).map(|it| variable_for(it, &statements[index..]));
        let is_function = line.contains(" function ");
        Some(Specific { name: name.into(), is_function, arguments: arguments.collect() })
    };
    statements.iter().enumerate().filter_map(specific).collect()
}

fn call(name: &str, is_function: bool, arguments: &[String]) -> String {
    let call = format!("{name}({})", arguments.join(", "));
    match is_function {
        true => format!("print *, {call}"),
        false => format!("call {call}"),
    }
}

fn calls_of_module(module: &str) -> Vec<String> {
    let own = statements(module);
    let known = specifics(&[own.clone(), statements("cuda_device_specifics")].concat());
    let (mut pairs, mut generic) = (Vec::new(), "");
    for line in &own {
        if let Some(name) = line.strip_prefix("interface ") {
            generic = name;
        } else if let Some(list) = line.trim_start_matches("module ").strip_prefix("procedure ") {
            pairs.extend(names(list).map(|it| (generic, it)));
        } else if let Some((interface, list)) =
            line.strip_prefix("procedure(").and_then(|it| it.split_once(") :: "))
        {
            pairs.extend(names(list).map(|it| (it, interface)));
        }
    }
    let declared = if module == "cudadevice" { specifics(&own) } else { Vec::new() };
    pairs.extend(declared.iter().map(|it| (it.name.as_str(), it.name.as_str())));
    pairs.retain(|it| !LEFT_OUT.iter().any(|start| it.1.starts_with(start)));
    let each = |(name, specific): (&str, &str)| {
        let it = known.iter().find(|it| it.name == specific).unwrap();
        match specific {
            "group_barrier" => "call syncthreads(this_warp())".to_owned(),
            _ => call(name, it.is_function, &it.arguments),
        }
    };
    pairs.into_iter().map(each).collect()
}

fn calls_of_rows() -> Vec<String> {
    let each = |row: &'static intrinsics::Intrinsic| {
        let real =
            if row.name.ends_with('f') || row.name.contains("float") { "real4" } else { "real8" };
        let variable =
            |it: &intrinsics::Parameter| if it.takes('r') { real } else { "integer4" }.to_owned();
        let arguments: Vec<String> = row.forms[0].parameters.iter().map(variable).collect();
        call(row.name, !row.is_subroutine(), &arguments)
    };
    intrinsics::of_cuda().map(each).collect()
}

fn compile(uses: &str, calls: &[String]) {
    let mut types: Vec<(String, String)> = Vec::new();
    for (ty, kinds) in [("integer", "48"), ("real", "248"), ("complex", "48")] {
        types.extend(kinds.chars().map(|kind| (format!("{ty}({kind})"), format!("{ty}{kind}"))));
    }
    let mut text = format!("module m\nuse cooperative_groups\n{uses}\nimplicit none\n");
    for (ty, variable) in types {
        writeln!(text, "{ty}, device :: {variable}, {variable}s(4)").unwrap();
    }
    for generator in
        ["xorwow", "mrg32k3a", "philox4_32_10"].iter().filter(|_| uses.contains("curand"))
    {
        writeln!(text, "type(curandState{generator}), device :: typecurandstate{generator}")
            .unwrap();
    }
    write!(
        text,
        "contains\nattributes(global) subroutine k()\n{}\nend subroutine\nend",
        calls.join("\n")
    )
    .unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("k.cuf");
    std::fs::write(&file, text).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_cuf-ptx"))
        .args(["--isolated", "--no-optimize"])
        .arg(file)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn every_specific_of_the_device_modules_compiles() {
    for (module, least) in [("cudadevice", 300), ("libm", 80), ("curand_device", 17)] {
        let calls = calls_of_module(module);
        assert!(calls.len() > least, "only {} calls of {module}", calls.len());
        compile(&format!("use {module}"), &calls);
    }
}

#[test]
fn every_row_of_cuda_maths_compiles() {
    compile("use libm", &calls_of_rows());
}
