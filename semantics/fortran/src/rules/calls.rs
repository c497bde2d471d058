//! Rules on calls and launches.

use cuf_base::diagnostic::declare_rule;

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
    /// Finds host data passed where device data is needed. That includes a host scalar or a literal
    /// passed to a kernel whose dummy lacks `value`.
    ///
    /// With `--gpu-memory managed` allocatable data may be passed, and with `unified` any variable. Data in
    /// a procedure with OpenACC directives may have a copy on the device, and is not reported, unless
    /// the call is in a `host_data` or `use_device_addr` region that does not list it.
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
    /// Finds two specifics of a generic that the same call could fit.
    ///
    /// Specifics must differ in the type, kind, rank or CUDA attribute of a dummy, or in where they
    /// run. What `!DIR$ IGNORE_TKR` waives on either dummy cannot tell them apart.
    ///
    /// ## Example
    /// ```fortran
    /// interface send
    ///   subroutine send_4(n)
    ///     !dir$ ignore_tkr (k) n
    ///     integer(4) :: n
    ///   end subroutine
    ///   subroutine send_8(n)
    ///     integer(8) :: n
    ///   end subroutine
    /// end interface
    /// ```
    /// Remove the directive, or the specific that it makes needless.
    pub AMBIGUOUS_GENERIC: "ambiguous-generic", Error
}
