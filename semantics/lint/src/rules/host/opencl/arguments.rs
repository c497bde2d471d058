use cuf_base::diagnostic::{Diagnostic, declare_rule};
use cuf_c::host::{Class, KernelParameter};

use super::kernels::{Kernel, Kernels};
use super::{Calls, Enqueue, Given, Setting, Value};

declare_rule! {
    /// ## What it does
    /// Finds an OpenCL host that gives a kernel an argument past its last, one of the wrong size or
    /// kind, or the wrong number of them. It reads `clSetKernelArg`, `setArg` and functors in C++, and
    /// pyopencl's calls, `set_arg` and `set_args`.
    ///
    /// A parameter whose type or place depends on the build's macros is not checked.
    ///
    /// ## Why is this bad?
    /// A wrong index or size fails when the program runs, and hosts seldom test that status. An integer
    /// for a float of the same size fails nowhere, and the kernel reads nonsense.
    ///
    /// ## Example
    /// ```c
    /// // kernel void crop(global float *a, int width)
    /// clSetKernelArg(crop, 1, sizeof(size_t), &width);
    /// ```
    /// Use instead:
    /// ```c
    /// cl_int narrow = width;
    /// clSetKernelArg(crop, 1, sizeof(cl_int), &narrow);
    /// ```
    pub KERNEL_ARGUMENT: "kernel-argument", Warning
}

declare_rule! {
    /// ## What it does
    /// Finds OpenCL kernels that are enqueued although no path has set one of their arguments.
    ///
    /// ## Why is this bad?
    /// The launch fails with `CL_INVALID_KERNEL_ARGS`.
    ///
    /// ## Example
    /// ```c
    /// clSetKernelArg(crop, 0, sizeof(cl_mem), &a);
    /// clSetKernelArg(crop, 0, sizeof(cl_mem), &b);
    /// clEnqueueNDRangeKernel(queue, crop, 1, NULL, &n, NULL, 0, NULL, NULL);
    /// ```
    /// Use instead:
    /// ```c
    /// clSetKernelArg(crop, 1, sizeof(cl_mem), &b);
    /// ```
    pub UNSET_KERNEL_ARGUMENT: "unset-kernel-argument", Warning
}

pub(super) fn check(kernels: &Kernels<'_>, calls: &Calls, found: &mut Vec<Diagnostic>) {
    let mut miscounted = Vec::new();
    for launch in &calls.launches {
        let fault = if_all(&kernels.of_any(&launch.kernels), |it| check_launch(it, launch));
        miscounted.extend(
            fault.as_ref().filter(|_| matches!(launch.given, Given::Count(_))).map(|it| it.span),
        );
        found.extend(fault);
    }
    // After a lost argument, the others stand in the wrong places.
    for setting in
        calls.settings.iter().filter(|it| !miscounted.iter().any(|call| call.contains(it.span)))
    {
        found.extend(if_all(&kernels.of_any(&setting.kernels), |it| check_setting(it, setting)));
    }
}

/// A fault counts only if it is one for every kernel that may be meant.
pub(super) fn if_all(
    kernels: &[Kernel<'_>],
    check: impl Fn(&Kernel<'_>) -> Option<Diagnostic>,
) -> Option<Diagnostic> {
    kernels.iter().map(check).collect::<Option<Vec<_>>>()?.into_iter().next()
}

fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}

fn check_launch(kernel: &Kernel<'_>, launch: &Enqueue) -> Option<Diagnostic> {
    let (name, parameters) = (&kernel.signature.name, kernel.signature.parameters.as_ref()?);
    let (set, wanted) = match &launch.given {
        Given::Unknown => return None,
        &Given::Count(count) => {
            let message =
                format!("`{name}` takes {}, but this gives {count}", arguments(parameters.len()));
            let warning = Diagnostic::new(&KERNEL_ARGUMENT, launch.span, message);
            return (count != parameters.len())
                .then(|| warning.label(kernel.signature.span, "defined here"));
        }
        Given::Indices(set) => (set, 0..parameters.len() as i64),
        Given::Inner(set) => (set, *set.iter().min()?..*set.iter().max()?),
    };
    // An index that is out of range has its own warning, and was meant for the gap.
    if set.iter().any(|it| !(0..parameters.len() as i64).contains(it)) {
        return None;
    }
    let unset: Vec<_> = wanted.filter(|it| !set.contains(it)).collect();
    let (&index, rest) = unset.split_first()?;
    let parameter = &parameters[index as usize];
    let others = if rest.is_empty() { String::new() } else { format!(", nor {} more", rest.len()) };
    let message = format!(
        "`{name}` is enqueued, but its argument {index}, `{}`, is never set{others}",
        parameter.name
    );
    Some(
        Diagnostic::new(&UNSET_KERNEL_ARGUMENT, launch.span, message)
            .label(parameter.span, "declared here"),
    )
}

fn check_setting(
    kernel: &Kernel<'_>,
    Setting { span, index, value, .. }: &Setting,
) -> Option<Diagnostic> {
    let (name, parameters) = (&kernel.signature.name, kernel.signature.parameters.as_ref()?);
    let Some(parameter) = usize::try_from(*index).ok().and_then(|it| parameters.get(it)) else {
        let message = format!(
            "`{name}` has no argument {index}: it takes {}, counted from 0",
            arguments(parameters.len())
        );
        return Some(
            Diagnostic::new(&KERNEL_ARGUMENT, *span, message)
                .label(kernel.signature.span, "defined here"),
        );
    };
    let message = format!(
        "argument {index} of `{name}`, `{}`, {}",
        parameter.name,
        mismatch(parameter, value)?
    );
    Some(Diagnostic::new(&KERNEL_ARGUMENT, *span, message).label(parameter.span, "declared here"))
}

fn mismatch(parameter: &KernelParameter, value: &Value) -> Option<String> {
    use Class::*;
    let (wanted, given) = (&parameter.datum, &value.datum);
    let what = match wanted.class {
        Unknown | Generic | Void | Pointer => return None,
        Buffer => "a memory object".to_owned(),
        Local => "local memory".to_owned(),
        Sampler => "a sampler".to_owned(),
        Integer | Float | Compound => format!("`{}`", wanted.text),
    };
    let other = match given.class {
        Local => "local memory".to_owned(),
        _ => format!("`{}`", given.text),
    };
    let is_number = |class| matches!(class, Integer | Float);
    let is_other_kind = match (wanted.class, given.class) {
        (_, Unknown | Generic | Void) => false,
        // A `cl_mem` may be kept in a `void *` or in an integer as wide as one.
        (Buffer | Sampler, Pointer) => !given.text.contains("void"),
        (Buffer | Sampler, Integer | Compound) => given.bytes.is_some_and(|it| it != 8),
        (Compound, class) if is_number(class) => false,
        (class, Compound) if is_number(class) => false,
        // A half has no type of its own on the host.
        (Float, Integer) if wanted.bytes == Some(2) => false,
        (Integer, Pointer) => wanted.bytes != Some(8),
        (wanted, given) => wanted != given,
    };
    let is_sized = wanted.class != Local && !(wanted.class == Sampler && value.bytes == Some(8));
    let bytes = wanted.bytes.zip(value.bytes).filter(|it| is_sized && it.0 != it.1);
    // The call reads as many bytes as it is told, whatever the variable has.
    let is_misread = is_number(wanted.class)
        && wanted.class == given.class
        && given
            .bytes
            .zip(wanted.bytes)
            .is_some_and(|it| it.0 < it.1 || it.0 > it.1 && given.class == Float);
    Some(match bytes {
        _ if value.lacks_address => {
            "takes the address of a `cl_mem`, but this is the `cl_mem` itself".to_owned()
        }
        _ if value.is_untyped => {
            format!("is {what}, but a Python number has no size; give it a numpy type")
        }
        _ if value.is_host_array && matches!(wanted.class, Buffer | Local) => {
            format!("is {what}, but this gives a numpy array")
        }
        _ if value.is_null && !matches!(wanted.class, Buffer | Local) => {
            format!("is {what}, but this gives no value")
        }
        _ if is_other_kind => format!("is {what}, but this gives {other}"),
        Some((wanted, given)) => format!("is {what} of {wanted} bytes, but this gives {given}"),
        None if is_misread => format!("is {what}, but this gives {other}"),
        None => return None,
    })
}
