//! Rules on calls and launches.

use crate::diagnostic::declare_rule;

declare_rule! {
    /// ## What it does
    /// Finds a call or a launch with too many or too few arguments.
    ///
    /// A launch is checked against the kernel's definition even with no interface in sight. An ordinary
    /// call with no interface compiles whatever it is given; it gets a warning if the procedure is in the
    /// same file.
    ///
    /// ## Example
    /// ```fortran
    /// call saxpy<<<grid, block>>>(x, y)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call saxpy<<<grid, block>>>(x, y, a)
    /// ```
    pub ARGUMENT_COUNT: "argument-count", Error
}

declare_rule! {
    /// ## What it does
    /// Finds a keyword that names no dummy argument, repeats one, or is used with no explicit interface,
    /// and an argument with no keyword after one that has.
    ///
    /// ## Example
    /// ```fortran
    /// call relax(u, tolerence=1e-6)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call relax(u, tolerance=1e-6)
    /// ```
    pub ARGUMENT_KEYWORD: "argument-keyword", Error
}

declare_rule! {
    /// ## What it does
    /// Finds an argument that does not fit its dummy in type, kind, rank, intent or interface, or that is
    /// not the pointer or allocatable which the dummy needs.
    ///
    /// `!DIR$ IGNORE_TKR` waives only the aspects that it names. In a launch with no interface in sight
    /// the compiler sees no mismatch, so it is a warning.
    ///
    /// ## Example
    /// ```fortran
    /// ! a is real(8), value
    /// call saxpy<<<grid, block>>>(x, y, 2.0)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call saxpy<<<grid, block>>>(x, y, 2.0d0)
    /// ```
    pub ARGUMENT_MISMATCH: "argument-mismatch", Error
}

declare_rule! {
    /// ## What it does
    /// Finds host data passed where device data is needed. That includes a host scalar or a literal
    /// passed to a kernel whose dummy lacks `value`.
    ///
    /// With `--gpu-memory managed` allocatable data may be passed, and with `unified` any variable. Data in
    /// a procedure with OpenACC directives may have a copy on the device, and is not reported.
    ///
    /// ## Example
    /// ```fortran
    /// real :: a(n)
    /// call scale<<<grid, block>>>(a)
    /// ```
    /// Use instead:
    /// ```fortran
    /// real, device :: a_d(n)
    /// a_d = a
    /// call scale<<<grid, block>>>(a_d)
    /// ```
    pub HOST_ARGUMENT: "host-argument", Error
}

declare_rule! {
    /// ## What it does
    /// Finds device data passed to a dummy that needs host or managed data.
    ///
    /// ## Example
    /// ```fortran
    /// call write_field(a_d)
    /// ```
    /// Use instead:
    /// ```fortran
    /// a = a_d
    /// call write_field(a)
    /// ```
    pub DEVICE_ARGUMENT: "device-argument", Error
}

declare_rule! {
    /// ## What it does
    /// Finds a call of a generic that none of its specifics fits, and gives the reason for each.
    ///
    /// In device code an intrinsic function is tried in place of a specific that runs only on the host.
    ///
    /// ## Example
    /// ```fortran
    /// status = cudaforSetDefaultStream(a_d, 1.0)
    /// ```
    /// Use instead:
    /// ```fortran
    /// status = cudaforSetDefaultStream(a_d, stream)
    /// ```
    pub NO_MATCHING_SPECIFIC: "no-matching-specific", Error
}

declare_rule! {
    /// ## What it does
    /// Finds a kernel that is called like an ordinary subroutine.
    ///
    /// ## Example
    /// ```fortran
    /// call scale(a_d)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call scale<<<grid, block>>>(a_d)
    /// ```
    pub MISSING_CHEVRONS: "missing-chevrons", Error
}

declare_rule! {
    /// ## What it does
    /// Finds chevrons on a procedure that has no `attributes(global)`.
    ///
    /// ## Example
    /// ```fortran
    /// call write_field<<<1, 32>>>(a)
    /// ```
    /// Use instead:
    /// ```fortran
    /// call write_field(a)
    /// ```
    pub NOT_A_KERNEL: "not-a-kernel", Error
}
