#include "../harness.F90"

module sample
  use harness
  implicit none
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    integer(1) :: tiny_int
    integer(2) :: short
    integer(8) :: long
    real :: single
    logical(1) :: flag
    complex :: c
    complex(8) :: z, w
    integer :: i

    tiny_int = k(2); short = k(4) * 1000; long = k(4) * 3000000000_8; single = x(3)
    P(tiny_int * tiny_int); P(short / tiny_int); P(long / k(2)); P(-long + short); P(single * k(1))
    P(k(4) / k(2)); P(x(1) + single * 2); P(-x(2)**2); P(2**k(1)); P(2**k(2)); P(k(2)**k(1))
    P(x(1) - (x(2) - x(3)) / x(4))
    do i = -3, 3
      P(x(2)**(i * k(5))); P((-k(5))**i); P(k(1)**i)
    end do
    P(x(1)**x(2)); P(x(3)**(-2)); P(x(2)**5); P(single**2.0); P(k(1)**x(1)); P(x(2)**0)
    flag = x(1) > x(2) .and. .not. k(1) == 4
    P(logical(flag)); P(flag .eqv. k(1) < 0); P(flag .neqv. k(1) >= 3); P(k(1) /= x(1) .or. flag)
    c = cmplx(x(1), x(2)); z = cmplx(x(3), k(2), 8); w = (0.5d0, -2)
    P(c * c); P(z / w); P(z + c); P(1 - z); P(2 / z); P(z / 2); P(k(1) * z); P(-z); P(z**3); P(z**k(2))
    P(z**w); P(z**x(1)); P(x(1)**z); P(z == w); P(z /= w); P(conjg(z)); P(aimag(c)); P(abs(z))
    P(exp(z)); P(log(z)); P(sqrt(z)); P(sqrt(-z)); P(sin(z)); P(cos(z)); P(tan(w * x(1)))
    P(sinh(z)); P(cosh(z)); P(tanh(z)); P(real(z)); P(int(z))
    z%im = x(4); i = z; single = z; w = k(1)
    P(z); P(i); P(single); P(w)
  end subroutine
end module
