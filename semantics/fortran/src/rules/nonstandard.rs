//! What nvfortran builds although it is not Fortran.

use cuf_base::diagnostic::declare_rule;

declare_rule! {
    /// ## What it does
    /// Notes code that nvfortran builds although the standard or NVIDIA's guide forbids it. It is
    /// analyzed and compiled like any other code, but other compilers refuse it.
    ///
    /// | Form | Portable code |
    /// |---|---|
    /// | A declaration after an executable statement | Moves it up |
    /// | A `pure` kernel | Drops `pure` |
    /// | A kind suffix, as in `1.0_wp`, that a used module has but does not give | Imports the name |
    /// | A private generic in an `only` list | Makes it `public` |
    /// | A call that fits only the specific that has its generic's name, and not by rank | Drops the generic's name |
    /// | `!pgi$ ignore_tr` and its like | Writes `!dir$ ignore_tkr (tr)` |
    /// | A namelist with a comma missing | Has the comma |
    /// | An integer `case` of a logical selector, or the reverse | Uses one type |
    /// | A `go to` into an `associate` construct, which `cuf-ptx` and `cuf-run` refuse | Branches to its first line |
    /// | Host code that computes with `constant` scalars | Keeps a copy on the host |
    /// | The [forms of OpenACC and OpenMP](directives.md#what-only-nvfortran-takes) that only nvfortran takes | Follows the specification |
    pub NONSTANDARD: "nonstandard", Hint
}
