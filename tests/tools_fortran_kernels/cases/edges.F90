#include "../harness.F90"

module sample
  use harness
  implicit none
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    real :: zero, big, b(2)
    integer :: i, s, trips
    integer(8) :: long
    real(8) :: far(3000000000_8:3000000003_8, 2)

    zero = x(7); big = 100 + zero
    P(tanh(cmplx(big, 1.0))); P(tan(cmplx(1.0, -big))); P(tanh(cmplx(x(1), x(2), 8)))
    P(tan(cmplx(x(1), x(2), 8))); P(exp(cmplx(big, zero))); P(cosh(cmplx(big, zero)))
    P(norm2([big, big] * 1e18)); P(norm2(x * 1d300))
    P(norm2(x)); P(norm2(x(1:k(8))))
    b = zero / zero; P(maxval(b)); P(minval(b)); b(2) = 1; P(maxval(b)); P(maxval(b(1:k(8))))
    b = -1 / zero; P(maxval(b)); P(minval(-b)); P(maxval(b, b > 0))
    P(real(z'3F800000')); P(dble(z'4000000000000000'))
    P(1 / modulo(-4 + zero, 2.0)); P(nearest(1 + zero, -1d0) - 1); P((65536 + k(8))**(-2))
    ALL(cshift(k(:3), huge(1) - k(8))); ALL(eoshift(k(:3), huge(1) - k(8)))
    ALL(transfer(x(:k(1)), k)); P(sind(180.0) + 1e-20); P(modulo(1d20, 3d0))
    ALL([((i * s, i = 1, s), s = 1, k(1))])
    s = -12344 + k(8)
    do i = 1, 4
      s = s * 1664525 + 1013904223  ! cuf: allow(integer-overflow)
      if (s < 0) s = s + huge(s) + 1
      P(s)
    end do
    trips = 0
    do i = k(5), 2100000000, 1000000000
      trips = trips + 1
    end do
    do i = 2000000000, -huge(i) + k(8), -1500000000
      trips = trips + 10
    end do
    P(trips); P(size(k(1:k(6):huge(1))))
    far = 0
    do long = lbound(far, 1, 8), lbound(far, 1, 8) + k(1)
      far(long, k(5) + 1) = long
    end do
    ALL(far)
  end subroutine
end module
