#include "../harness.F90"

module sample
  use harness
  implicit none
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    integer :: i, j
    integer(2) :: short
    integer(8) :: long

    do i = 1, 4
      P(abs(x(i))); P(abs(k(i))); P(aint(x(i))); P(anint(x(i))); P(nint(x(i))); P(int(x(i), 8))
      P(floor(x(i))); P(ceiling(x(i))); P(sign(x(1), x(i))); P(sign(k(2), k(i))); P(dim(k(i), 1))
      P(exponent(x(i))); P(fraction(x(i))); P(spacing(x(i)) * 1d16); P(rrspacing(x(i)))
      P(scale(x(i), k(i))); P(set_exponent(x(i), 3)); P((nearest(x(i), x(2)) - x(i)) * 1d16)
      do j = 1, 2
        P(mod(k(i), k(j))); P(modulo(k(i), k(j))); P(mod(x(i), x(j))); P(modulo(x(i), x(j)))
      end do
    end do
    P(max(k(1), k(2), k(4))); P(min(x(1), x(2), 0d0)); P(amax0(k(1), k(2))); P(dble(k(2)))
    P(sqrt(x(1))); P(dexp(x(2))); P(log10(x(3))); P(sin(real(x(3)))); P(atan2(x=x(1), y=x(2)))
    P(acos(x(1))); P(tanh(x(2))); P(erf(x(1))); P(gamma(x(3))); P(log_gamma(x(3))); P(sind(x(4)))
    P(atand(x(1))); P(hypot(x(1), x(2))); P(dprod(real(x(1)), 3.0)); P(isnan(x(1)))
    P(merge(x(1), x(2), k(1) > 5)); P(merge(mask=k(1) > 0, tsource=1, fsource=2))

    short = k(2); long = k(2)
    do i = 0, 32, 8
      P(ishft(k(2), i)); P(ishft(k(2), -i)); P(shifta(k(2), min(i, 31))); P(shiftr(long, i))
      P(maskl(i)); P(maskr(i)); P(dshiftl(k(2), k(4), i)); P(dshiftr(k(2), k(4), i))
      P(ishftc(k(4), i - 16)); P(ibits(k(2), 0, min(i, 31)))
    end do
    P(iand(k(1), k(4))); P(ior(k(1), k(2))); P(ieor(long, 255_8)); P(not(short)); P(iand(k(2), z'ff'))
    P(btest(k(4), k(5))); P(ibset(k(1), 4)); P(ibclr(k(2), 4)); P(ishftc(k(4), -2, k(1) + 1))
    P(popcnt(short)); P(popcnt(long)); P(poppar(k(4))); P(leadz(short + 9_2)); P(trailz(k(6)))
    P(trailz(k(8))); P(ishft(short, -3)); P(bgt(k(2), k(1))); P(merge_bits(k(1), k(2), k(4)))
    P(transfer(real(x(1)), 1)); P(transfer(long + 4607182418800017408_8, 1d0))
    i = k(2)
    call mvbits(k(4), 1, 3, i, 5)
    P(i)
  end subroutine
end module
