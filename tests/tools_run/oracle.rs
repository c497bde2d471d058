//! Runs a kernel's own text through another compiler, on the inputs that `cuf-run` made.

use std::fmt::Write;

use serde_json::Value;

use crate::support::{Array, Case, Folder, items, output_names, test_file, text};

pub fn check_case(case: &Case) {
    let (folder, selection) = case.prepare();
    check(&folder, &selection, &case.name);
}

/// `selection` starts with the file. Our results must be right with the passes on and off.
pub fn check(folder: &Folder, selection: &str, procedure: &str) {
    let report = folder.clean_report(&format!("{selection} --save-inputs in --out optimised"));
    folder.clean_report(&format!("{selection} --no-optimize --out plain"));
    let file = selection.split(' ').next().unwrap();
    if file.ends_with(".cl") {
        folder.clean_report(&format!("{selection} --device opencl --out expected"));
        folder.assert_same_outputs(&report, ["plain", "expected"]);
        return folder.assert_same_outputs(&report, ["optimised", "expected"]);
    }

    for argument in items(&report["arguments"]) {
        let name = text(&argument["name"]);
        folder.write(&format!("{name}.bin"), folder.load(&format!("in/{name}.npy")).bytes);
    }
    let source = std::fs::read_to_string(folder.path(file)).unwrap();
    match file.ends_with(".cuf") {
        true => build_fortran(folder, &source, procedure, &report),
        false => build_cpp(folder, &source, procedure, &report),
    }
    folder.tool(folder.path("host").to_str().unwrap(), "");
    for results in ["plain", "optimised"] {
        for name in output_names(&report) {
            let actual = folder.load(&format!("{results}/{name}.npy"));
            let bytes = std::fs::read(folder.path(&format!("{name}.bin"))).unwrap();
            actual.assert_close(&Array { bytes, ..actual.clone() }, &format!("{results}/{name}"));
        }
    }
}

fn numbers(list: &Value) -> String {
    list.to_string().trim_matches(['[', ']']).into()
}

fn build_cpp(folder: &Folder, source: &str, kernel: &str, report: &Value) {
    let source =
        source.replace("#include <hip/hip_runtime.h>", "").replace("extern __shared__", "extern");
    let [grid, block] = ["grid", "block"].map(|key| numbers(&report[key]));
    let arguments = items(&report["arguments"]).iter();
    let arguments: String =
        arguments.map(|it| format!(", Argument(\"{}.bin\")", text(&it["name"]))).collect();
    let main = format!("int main() {{ launch({kernel}, {{{grid}}}, {{{block}}}{arguments}); }}");
    std::fs::copy(test_file("tools_run/host/cuda.h"), folder.path("cuda.h")).unwrap();
    folder.write("host.cpp", format!("#include \"cuda.h\"\n{source}\n{main}\n"));
    folder.tool("g++", "-fopenmp host.cpp -o host");
}

fn build_fortran(folder: &Folder, source: &str, procedure: &str, report: &Value) {
    let mut program = std::fs::read_to_string(test_file("tools_run/host/cudafor.f90")).unwrap();
    for line in source.lines() {
        let removed = ["attributes(global)", "attributes(device)", ", device", ", constant", "__"];
        let mut line = removed.iter().fold(line.to_owned(), |line, it| line.replace(it, ""));
        if line.contains(", shared") {
            line = line
                .replace(", shared", ", save")
                .replace("(*)", "(1024)")
                .replace("(n)", "(1024)");
        }
        _ = writeln!(program, "{line}");
    }

    let module = source.lines().find_map(|line| line.strip_prefix("module ")).unwrap();
    let (mut declarations, mut reads, mut writes, mut passed) =
        (String::new(), String::new(), String::new(), Vec::new());
    for argument in items(&report["arguments"]) {
        let (name, ty, shape) =
            (text(&argument["name"]), text(&argument["type"]), numbers(&argument["shape"]));
        let entity = if shape.is_empty() { name.into() } else { format!("{name}({shape})") };
        if argument["variable"] == false {
            _ = writeln!(declarations, "{} :: {entity}", fortran_type(ty));
            passed.push(format!("{name}={name}"));
        } else if source.contains(&format!("allocatable :: {name}(")) {
            _ = writeln!(reads, "allocate({entity})");
        }
        // Bytes, since input and output would skip a derived type's padding.
        let bytes = format!("bytes = transfer({name}, bytes)");
        let (bytes, mold) = match ty.starts_with("logical") {
            true => (format!("bytes = transfer(logical({name}, 1), bytes)"), "[.true._1]"),
            false => (bytes, name),
        };
        let mut value = format!("transfer(bytes, {mold})");
        if !shape.is_empty() {
            value = format!("reshape({value}, [{shape}])");
        }
        let open = format!("{bytes}; open(10, file='{name}.bin', access='stream')");
        _ = writeln!(reads, "{open}; read(10) bytes; close(10); {name} = {value}");
        _ = writeln!(writes, "{open}; write(10) bytes; close(10)");
    }
    let mut call = format!("call {procedure}({})", passed.join(", "));
    if text(&report["kernel"]) == procedure {
        let [grid, block] = ["grid", "block"].map(|key| numbers(&report[key]));
        call = format!(
            "gridDim = dim3({grid}); blockDim = dim3({block})
            do number = 0, product([{grid}]) - 1
              blockIdx = coordinates(number, gridDim)
              !$omp parallel num_threads(product([{block}]))
              threadIdx = coordinates(omp_get_thread_num(), blockDim)
              {call}
              !$omp end parallel
            end do"
        );
    }
    _ = writeln!(
        program,
        "use {module}\ninteger(1), allocatable :: bytes(:)\n{declarations}{reads}{call}\n{writes}end"
    );
    folder.write("host.f90", program);
    folder.tool("gfortran", "-fopenmp -ffree-line-length-none host.f90 -o host");
}

fn fortran_type(numpy: &str) -> String {
    let (family, bits) = numpy.split_at(numpy.find(char::is_numeric).unwrap_or(numpy.len()));
    let Ok(bits) = bits.parse::<u32>() else { return format!("type({numpy})") };
    match family {
        "int" => format!("integer({})", bits / 8),
        "float" => format!("real({})", bits / 8),
        "complex" => format!("complex({})", bits / 16),
        _ => format!("logical({})", bits / 8),
    }
}
