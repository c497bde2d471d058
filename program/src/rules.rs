//! What building and running a program can find, beyond what a kernel's run can.

use cuf_base::diagnostic::declare_rule;

declare_rule! {
    /// The program needs something that is missing, or that cuf does not provide.
    pub CANNOT_RUN: "cannot-run", Error
}

declare_rule! {
    /// A GPU would not start this launch, and the program did not ask for the error.
    pub FAILED_LAUNCH: "failed-launch", Error
}

declare_rule! {
    /// A call of a library would read or write outside an array.
    pub LIBRARY_OVERRUN: "out-of-bounds", Error
}

declare_rule! {
    /// The program copied device memory to the host, and nothing had written any of it.
    pub UNSET_COPY: "uninitialised-global", Warning
}

declare_rule! {
    /// The program ran past the time limit.
    pub TIMEOUT: "timeout", Error
}
