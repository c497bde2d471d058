//! The CPU device on other compilers' PTX. Our own results, which it is compared with, are checked
//! against the oracles for the same kernels.

use libtest_mimic::Trial;

use crate::support::{Case, Folder, test_file};
use crate::{toolkit, trial};

pub fn trials() -> Vec<Trial> {
    let nvcc = |flags: &'static str| {
        move |folder: &Folder, file: &str| {
            _ = folder.tool("nvcc", &format!("{flags} -ptx {file} -o foreign.ptx"))
        }
    };
    vec![
        trial("foreign::nvcc", move || check("warps.cu", nvcc("-arch=sm_80"))),
        trial("foreign::nvcc_debug", move || check("warps.cu", nvcc("-arch=sm_120 -G"))),
        trial("foreign::nvrtc", || check("warps.cu", nvrtc)),
        trial("foreign::clang_arithmetic", || check("arithmetic.cl", clang)),
        trial("foreign::clang_cooperation", || check("cooperation.cl", clang)),
    ]
}

fn check(file: &str, compile: impl Fn(&Folder, &str)) {
    let (folder, _) = Folder::copying(&test_file("kernels").join(file));
    compile(&folder, file);
    // NVIDIA's OpenCL passes `__local` and `__constant` pointers in its own way.
    let is_portable = |case: &Case| !["scan", "stencil"].contains(&case.name.as_str());
    for case in
        Case::all_in("kernels").into_iter().filter(|it| it.file.ends_with(file) && is_portable(it))
    {
        let selection = format!("{file} --kernel {}", case.name);
        let report = folder.clean_report(&format!("{selection} --out ours"));
        folder.clean_report(&format!("{selection} --ptx foreign.ptx --out theirs"));
        folder.assert_same_outputs(&report, ["theirs", "ours"]);
    }
}

fn nvrtc(folder: &Folder, file: &str) {
    let libraries = toolkit(folder, "lib");
    std::fs::copy(test_file("tools_run/host/nvrtc.c"), folder.path("nvrtc.c")).unwrap();
    let link =
        format!("-L{libraries} -Wl,--disable-new-dtags,-rpath,{libraries} -l:libnvrtc.so.13");
    folder.tool("cc", &format!("nvrtc.c -o nvrtc {link}"));
    folder.write("foreign.ptx", folder.tool(folder.path("nvrtc").to_str().unwrap(), file));
}

fn clang(folder: &Folder, file: &str) {
    let files = folder.tool("dpkg", "-L libclc-22");
    let library = files.lines().find(|path| path.ends_with("/nvptx64--nvidiacl.bc")).unwrap();
    let libraries = [library, &toolkit(folder, "nvvm/libdevice/libdevice.10.bc")];
    let link = libraries.map(|it| format!("-Xclang -mlink-builtin-bitcode -Xclang {it}")).join(" ");
    let flags = "-target nvptx64--nvidiacl -march=sm_80 -O2 -S -o foreign.ptx";
    folder.tool("clang-22", &format!("{flags} {link} {file}"));
}
