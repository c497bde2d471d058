//! What a run can find.

use cuf_base::diagnostic::declare_rule;

declare_rule! {
    /// A thread read or wrote outside an array.
    pub OUT_OF_BOUNDS: "out-of-bounds", Error
}

declare_rule! {
    /// A thread used a null, wild or misaligned address.
    pub INVALID_ADDRESS: "invalid-address", Error
}

declare_rule! {
    /// A thread read shared memory that no thread of its block had written.
    pub UNINITIALISED_SHARED: "uninitialised-shared", Warning
}

declare_rule! {
    /// A thread read global memory that nothing had written or copied to.
    pub UNINITIALISED_GLOBAL: "uninitialised-global", Warning
}

declare_rule! {
    /// A thread read a variable of its own before it set it, and used the value.
    pub UNINITIALISED_VARIABLE: "uninitialised-variable", Warning
}

declare_rule! {
    /// The arrays of one operation had different extents.
    pub SHAPE_MISMATCH: "shape-mismatch", Error
}

declare_rule! {
    /// A thread divided an integer by zero, and used the result.
    pub DIVISION_BY_ZERO: "division-by-zero", Error
}

declare_rule! {
    /// The result of an operation on signed integers did not fit their type.
    pub INTEGER_OVERFLOW: "integer-overflow", Warning
}

declare_rule! {
    /// The threads that a GPU runs at once need more than its heap holds.
    pub HEAP_EXHAUSTED: "heap-exhausted", Warning
}

declare_rule! {
    /// A barrier was meant to order two accesses, but its flags name the other kind of memory.
    pub WRONG_FENCE: "wrong-fence", Warning
}

declare_rule! {
    /// A result differs from what `--expect` gives.
    pub UNEXPECTED_RESULT: "unexpected-result", Error
}

declare_rule! {
    /// Two threads used one place, at least one of them to write, and nothing ordered them.
    pub DATA_RACE: "data-race", Warning
}

declare_rule! {
    /// Only some threads of a block reached a barrier, or the lanes of a warp wait for each other.
    pub DIVERGENT_BARRIER: "divergent-barrier", Warning
}

declare_rule! {
    /// A shuffle's result was undefined, and the kernel used it.
    pub UNDEFINED_SHUFFLE: "undefined-shuffle", Warning
}

declare_rule! {
    /// A thread aborted the launch.
    pub TRAP: "trap", Error
}

declare_rule! {
    /// The kernel ran past the time limit.
    pub TIMEOUT: "timeout", Error
}

declare_rule! {
    /// A GPU or its driver reported a fault while the kernel ran.
    pub DEVICE_FAULT: "device-fault", Error
}

declare_rule! {
    /// The OpenCL driver refused the source.
    pub BUILD_FAILED: "build-failed", Error
}
