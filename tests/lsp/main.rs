//! `cuf-ls` as an editor sees it.

mod client;
mod clients;
mod commands;
mod diagnostics;
mod files;
mod formatting;
mod hosts;
mod programs;
mod protocol;
mod stress;

const KERNELS: &str = "module kernels
contains
  attributes(global) subroutine scale(a, n)
    integer, value :: n
    real :: a(n)
    integer :: i
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    if (i <= n) a(i) = 2 * a(i)
  end subroutine
end module
";

const MAIN: &str = "program main
  use kernels, only: scale
  implicit none
  real, device :: a(32); a = 0
  call scale<<<1, 32>>>(a, 32)
end program
";

const PROJECT: &[(&str, &str)] = &[("kernels.cuf", KERNELS), ("main.cuf", MAIN)];
