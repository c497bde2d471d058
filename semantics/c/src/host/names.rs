//! What the functions of the runtimes and of C's library do, told by their names.

use cuf_ir::flow::Memory;

/// What follows `hip` or `cuda` in the name of a runtime's function or constant.
pub fn runtime_name(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("hip").or_else(|| name.strip_prefix("cuda"))?;
    rest.starts_with(char::is_uppercase).then_some(rest)
}

pub fn is_opencl_function(name: &str) -> bool {
    const VERBS: [&str; 12] = [
        "Build", "Clone", "Create", "Enqueue", "Finish", "Flush", "Get", "Release", "Retain",
        "SVM", "Set", "Wait",
    ];
    name.strip_prefix("cl").is_some_and(|rest| VERBS.iter().any(|it| rest.starts_with(it)))
}

/// Whether a function is named like a wrapper of `clSetKernelArg`.
pub fn may_set_argument(name: &str) -> bool {
    ["set", "Set"].iter().any(|it| name.contains(it))
        && ["arg", "Arg"].iter().any(|it| name.contains(it))
}

/// A name without the namespaces before it.
pub fn unqualified(name: &str) -> &str {
    name.rsplit("::").next().unwrap_or(name)
}

pub fn is_functor(name: &str) -> bool {
    matches!(unqualified(name), "KernelFunctor" | "make_kernel")
}

/// Whether it is a call of OpenCL's C++ bindings that changes none of its arguments.
pub(crate) fn only_reads(name: &str) -> bool {
    matches!(name, "cl::NDRange" | "cl::Local") || name.ends_with(".setArg")
}

/// Whether a function of OpenCL only reads what this argument points to.
pub(crate) fn reads_through(name: &str, position: usize) -> bool {
    matches!((name, position), ("clSetKernelArg", 3) | ("clEnqueueNDRangeKernel", 3..=5))
}

/// Whether the rules ask for the types and the values of its arguments.
pub(crate) fn is_of_interest(name: &str) -> bool {
    runtime_name(name).is_some()
        || is_opencl_function(name)
        || allocator(name).is_some()
        || may_set_argument(name)
        || name.starts_with("cl::")
        || name.starts_with(".enqueue")
        || matches!(name, "()" | "NDRange" | "EnqueueArgs" | "Local")
}

#[derive(Debug, Clone, Copy)]
pub struct Allocator {
    pub memory: Memory,
    /// It sets the pointer whose address is its first argument, and does not return it.
    pub sets_argument: bool,
    /// The argument that gives its size: in bytes, or for `new[]` in elements.
    pub size: Option<usize>,
}

pub fn allocator(name: &str) -> Option<Allocator> {
    let (memory, size) = match runtime_name(name).unwrap_or(name.trim_start_matches("std::")) {
        "Malloc" | "MallocAsync" | "MallocFromPoolAsync" => (Memory::Device, Some(1)),
        "MallocPitch" | "MemAllocPitch" => (Memory::Device, None),
        "MallocManaged" => (Memory::Managed, Some(1)),
        "MallocHost" | "HostMalloc" | "HostAlloc" | "MemAllocHost" => (Memory::Pinned, Some(1)),
        "malloc" | "new[]" => (Memory::Host, Some(0)),
        "aligned_alloc" | "memalign" => (Memory::Host, Some(1)),
        "posix_memalign" => (Memory::Host, Some(2)),
        "calloc" | "realloc" | "make_unique" | "new" | "valloc" | "_mm_malloc" => {
            (Memory::Host, None)
        }
        "clCreateBuffer" | "cl::Buffer" => (Memory::Device, Some(2)),
        _ => return None,
    };
    let sets_argument = runtime_name(name).is_some() || name == "posix_memalign";
    Some(Allocator { memory, sets_argument, size })
}

/// The memory that a function is meant to free.
pub fn deallocator(name: &str) -> Option<Memory> {
    match runtime_name(name).unwrap_or(name.trim_start_matches("std::")) {
        "Free" | "FreeAsync" => Some(Memory::Device),
        "FreeHost" | "HostFree" => Some(Memory::Pinned),
        "free" | "delete" => Some(Memory::Host),
        _ => None,
    }
}
