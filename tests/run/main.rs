//! `cuf-run` on the CPU device, end to end.

mod arguments;
mod caveats;
mod cooperation;
mod debugging;
mod demands;
mod device;
mod dodges;
mod findings;
mod guesses;
mod images;
mod planning;
mod program_inputs;
mod race_oracle;
mod reports;
mod static_races;
mod support;
mod teams;
mod warps;
mod wide_warps;

const SAXPY: &str = "module kernels
  use cudafor
  real, constant :: bias = 0
contains
  attributes(global) subroutine saxpy(n, a, x, y)
    integer, value :: n
    real, value :: a
    real :: x(n), y(n)
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    if (i <= n) y(i) = a * x(i) + y(i) + bias
  end subroutine
  attributes(global) subroutine corner(m, n, a, b)
    integer, value :: m, n
    integer :: a(m, n), b(n, m)
    i = (blockIdx%x - 1) * blockDim%x + threadIdx%x
    j = (blockIdx%y - 1) * blockDim%y + threadIdx%y
    if (i <= m .and. j <= n) b(j, i) = a(i, j)
  end subroutine
end module
";
