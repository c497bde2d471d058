#include "../harness.F90"

module sample
  use harness
  implicit none
  real(8), parameter :: weights(-1:1) = [0.25d0, 0.5d0, 0.125d0]
  integer, parameter :: table(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3])
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    real(8) :: a(0:7), m(3, 4), big(40), automatic(k(1):k(4))
    integer :: i, j, order(3)
    logical :: mask(8)

    a = x
    a(1:7) = a(0:6) + 1
    ALL(a)
    a = a(7:0:-1) * a(3)
    ALL(a); ALL(a(k(5):k(4):k(1))); ALL(a(k(4):k(1)))
    m = reshape([((10 * i + j + x(1), i = 1, 3), j = 1, 4)], shape(m))
    m(:, 1) = m(:, 2) - m(2, 2:4)
    m(2, :) = sqrt(abs(m(3, :)))
    ALL(m); ALL(transpose(m)); ALL(m(1:3:2, 2:))
    big = [(i * x(2), i = 1, 40)]
    big(2:) = big(:39) + big(2:)
    P(sum(big)); ALL(big(::13))
    automatic = 2
    automatic(4:6) = weights
    ALL(automatic); P(lbound(automatic, 1)); ALL(ubound(automatic)); P(size(m, k(5))); P(size(automatic))
    P(weights(k(5))); P(table(k(5), k(1))); ALL(table(:, k(1)))
    order = [k(1), 1, k(6)]
    a(order) = x(order + 1)
    order = order([2, 3, 1])
    ALL(a); ALL(order)
    ALL((/ x(:k(1)), (x(i), i = k(5), k(6), 2), 1d0 /))

    mask = x > 0
    P(count(mask)); P(any(mask)); P(all(mask .or. k < 0)); P(parity(mask)); P(iany(k)); P(iall(k(:2)))
    P(sum(x, mask)); P(product(k(:4))); P(maxval(x)); P(minval(k, mask=k > 0)); P(norm2(x))
    P(maxval(x(k(4):k(1)))); P(dot_product(x, k)); P(dot_product(cmplx(x, k, 8), cmplx(k, x, 8)))
    ALL(sum(m, 1)); ALL(maxval(m, dim=2, mask=m < 30)); ALL(count(m > 20, 2))
    ALL(maxloc(m)); ALL(minloc(x, mask)); P(maxloc(k, 1)); ALL(minloc(m, 2)); ALL(findloc(k, 4))
    ALL(matmul(m, transpose(m))); ALL(matmul(x(:3), m)); ALL(matmul(m, x(:4)))
    ALL(spread(x(:2), 1, 3)); ALL(cshift(x, k(2))); ALL(eoshift(m, 1, -1d0, 2)); ALL(pack(x, mask))
    a = cshift(a, 1)
    ALL(a)

    where (a > 1) a = -a
    ALL(a)
    where (x > 1)
      a = x
      where (k > 3) a = 100
      a = a + a(7:0:-1)
    elsewhere (a < -1)
      a = 7
    elsewhere
      a = k
    end where
    ALL(a)
    forall (i = 1:3, j = 1:4, i /= j) m(i, j) = m(i, j) + i * j
    ALL(m)
  end subroutine
end module
