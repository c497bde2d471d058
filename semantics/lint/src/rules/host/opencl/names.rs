use cuf_base::diagnostic::{Diagnostic, Edit, Fix, declare_rule};
use cuf_base::spelling::nearest;
use cuf_base::workspace::{source, text};
use cuf_c::host::{inactive_words, words};
use cuf_syntax::c::looks_like_macro;

use super::kernels::{Kernel, Kernels, MAX_PARSED};
use super::{Calls, KernelName, Program};

declare_rule! {
    /// ## What it does
    /// Finds an OpenCL host that asks for a kernel which its program does not have. It reads
    /// `clCreateKernel`, `cl::Kernel`, `cl::KernelFunctor` and the attributes of a pyopencl program.
    ///
    /// The program is taken to be the host's own strings and the files that it names, or else the
    /// nearest folder with OpenCL files.
    ///
    /// ## Why is this bad?
    /// The call fails with `CL_INVALID_KERNEL_NAME`, and only when the program runs.
    ///
    /// ## Example
    /// ```c
    /// cl_kernel k = clCreateKernel(program, "scael", &status);
    /// ```
    /// Use instead:
    /// ```c
    /// cl_kernel k = clCreateKernel(program, "scale", &status);
    /// ```
    pub UNKNOWN_KERNEL: "unknown-kernel", Warning
}

declare_rule! {
    /// ## What it does
    /// Says that an OpenCL host works on a kernel that cuf cannot find, so that its arguments are not
    /// checked: its source is generated or far away, or its handle comes from another file.
    pub UNSEEN_KERNEL: "unseen-kernel", Hint
}

/// By these a host makes a program whose source need not be in the project.
const OTHER_PROGRAMS: [&str; 4] = [
    "clCreateProgramWithBinary",
    "clCreateProgramWithIL",
    "clCreateProgramWithBuiltInKernels",
    "Binaries",
];

pub(super) fn check(kernels: &Kernels<'_>, calls: &Calls, found: &mut Vec<Diagnostic>) {
    let (seen, unseen): (Vec<_>, Vec<_>) =
        calls.names.iter().partition(|it| !kernels.named(it).is_empty());
    for name in unseen.into_iter().filter(|it| !it.is_guess) {
        found.push(missing(kernels, name, !seen.is_empty()).unwrap_or_else(|| {
            let message = format!(
                "the kernel `{}` is not in sight, so its arguments are not checked",
                name.text
            );
            Diagnostic::new(&UNSEEN_KERNEL, name.span, message)
        }));
    }
    if let [first, rest @ ..] = &calls.lost[..] {
        let others = if rest.is_empty() {
            String::new()
        } else {
            format!(", nor {} more like it", rest.len())
        };
        let message = format!(
            "cuf cannot tell which kernel or argument this is for, so it is not checked{others}"
        );
        found.push(Diagnostic::new(&UNSEEN_KERNEL, *first, message));
    }
}

fn missing(kernels: &Kernels<'_>, name: &KernelName, are_others_seen: bool) -> Option<Diagnostic> {
    let (db, host) = (kernels.db, text(kernels.db, kernels.host));
    let files = if kernels.own.is_empty() { &kernels.nearby } else { &kernels.own };
    if files.len() > MAX_PARSED || !kernels.anywhere(name).is_empty() {
        return None;
    }
    let all = files
        .iter()
        .flat_map(|&it| kernels.defined_in(it))
        .filter(|it| kernels.is_in(name.program, it));
    let all: Vec<_> = all.collect();
    // Another build may have it, and a macro may paste it together.
    let may_hide = |&file: &_| inactive_words(db, file).contains(&name.text);
    let is_pasted = |it: &Kernel<'_>| {
        let (own, written) = (&it.signature.name, source(db, it.signature.span));
        written != own || looks_like_macro(own) && own.contains("NAME")
    };
    if all.is_empty() || all.iter().any(is_pasted) || files.iter().any(may_hide) {
        return None;
    }
    let near = nearest(&name.text, all.iter().map(|it| &it.signature.name));
    let is_sure = match name.program {
        Program::Literal { range, is_whole } => {
            !words(&host[range]).any(|it| it == name.text) && (is_whole || near.is_some())
        }
        _ => {
            let is_lone = words(host).filter(|&it| it == name.text).nth(1).is_none();
            let lacks_file =
                |&file: &_| cuf_c::preprocessed(db, file).missing_includes().next().is_some();
            let is_closed = || {
                !OTHER_PROGRAMS.iter().any(|&it| kernels.mentions(kernels.host, it))
                    && !files.iter().any(lacks_file)
            };
            match (writes_kernels(host), near) {
                (true, near) => near.is_some() && is_lone && name.is_at_call,
                (false, Some(_)) => is_lone || !host.contains(&format!("void {}", name.text)),
                (false, None) => {
                    is_lone && (are_others_seen || !kernels.own.is_empty()) && is_closed()
                }
            }
        }
    };
    let message = format!("the program has no kernel `{}`", name.text);
    let warning = Diagnostic::new(&UNKNOWN_KERNEL, name.span, message);
    is_sure.then(|| match near {
        Some(near) => {
            let written = source(db, name.span);
            let edit = Edit::new(name.span, written.replacen(&*name.text, near, 1));
            let fix = Fix::suggested(format!("Change to `{near}`"), [edit]);
            let is_typed = written.trim_matches(['"', '\'']) == name.text;
            Diagnostic {
                message: format!("{}; did you mean `{near}`?", warning.message),
                fixes: Vec::from_iter(is_typed.then_some(fix)),
                ..warning
            }
        }
        None => {
            let names: Vec<_> =
                all.iter().take(8).map(|it| format!("`{}`", it.signature.name)).collect();
            warning.help(format!(
                "it has {}{}",
                names.join(", "),
                if all.len() > 8 { " and more" } else { "" }
            ))
        }
    })
}

/// Whether a host holds the head of a kernel whose name it fills in.
fn writes_kernels(host: &str) -> bool {
    host.split("kernel void").skip(1).any(|rest| {
        let rest =
            rest.trim_start().trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
        !rest.trim_start().starts_with('(')
    })
}
