#include "../harness.F90"

module sample
  use harness
  implicit none
  interface twice
    module procedure twice_integer, twice_real
  end interface
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    real(8) :: m(3, 3), s
    integer :: n

    m = reshape([x, 9d0], [3, 3])
    P(twice(k(1))); P(twice(x(1))); ALL(twice(x(:3))); P(factorial(k(4))); P(is_odd(k(1)))
    call scale_explicit(m(2, :), 3, 2d0)
    call scale_explicit(m(2, 2), 2, -1d0)
    call scale_shaped(m(::2, 2:))
    ALL(m)
    call pass_on(m(3, :), out)
    call pass_on(m(:, 1), out)
    n = k(1)
    call keep(n)
    P(n)
    P(with_options(x(1))); P(with_options(x(1), by=x(2))); P(with_options(x(1), 2, list=x(2:6:2)))
    P(forward(x(1))); P(forward(x(1), k(2)))
    ALL(ramp(k(1), x(2))); ALL(cross(x(:3), x(4:6))); P(rotate(cmplx(x(1), x(2), 8)))
    call swap(x(:2), x(3:4))
    ALL(x)
    s = counted() + counted()
    P(s)
  end subroutine

  ON_DEVICE integer function twice_integer(i)
    integer, intent(in) :: i
    twice_integer = 2 * i
  end function

  ON_DEVICE elemental real(8) function twice_real(r) result(doubled)
    real(8), intent(in) :: r
    doubled = 2 * r
  end function

  ON_DEVICE recursive function factorial(n) result(f)
    integer, value :: n
    integer(8) :: f
    f = 1
    if (n > 1) f = n * factorial(n - 1)
  end function

  ON_DEVICE logical function is_odd(n)
    integer :: n
    is_odd = mod(n, 2) == 1
  end function

  ON_DEVICE subroutine scale_explicit(a, n, factor)
    integer, intent(in) :: n
    real(8) :: a(n), factor
    a = a * factor
  end subroutine

  ON_DEVICE subroutine scale_shaped(a)
    real(8) :: a(0:, -1:)
    a(0, -1) = a(1, 0) + size(a) + ubound(a, 2)
  end subroutine

  ON_DEVICE subroutine pass_on(a, out)
    real(8) :: a(:), out(0:*)
    call scale_explicit(a, size(a), 3d0)
    ALL(a); P(is_contiguous(a))
  end subroutine

  ON_DEVICE subroutine keep(n)
    integer, value :: n
    n = 0
  end subroutine

  ON_DEVICE real(8) function with_options(r, times, by, list)
    real(8), intent(in) :: r
    integer, intent(in), optional :: times
    real(8), value, optional :: by
    real(8), intent(in), optional :: list(:)
    with_options = r
    if (present(times)) with_options = with_options * times
    if (present(by)) with_options = with_options + by
    if (present(list)) with_options = with_options + sum(list)
  end function

  ON_DEVICE real(8) function forward(r, times)
    real(8) :: r
    integer, optional :: times
    forward = with_options(r, times)
  end function

  ON_DEVICE function ramp(n, step)
    integer, intent(in) :: n
    real(8), intent(in) :: step
    real(8) :: ramp(0:n)
    integer :: i
    ramp = [(i * step, i = 0, n)]
  end function

  ON_DEVICE pure function cross(a, b) result(c)
    real(8), intent(in) :: a(3), b(3)
    real(8) :: c(3)
    c = a([2, 3, 1]) * b([3, 1, 2]) - a([3, 1, 2]) * b([2, 3, 1])
  end function

  ON_DEVICE complex(8) function rotate(z)
    complex(8), intent(in) :: z
    rotate = z * (0, 1)
  end function

  ON_DEVICE elemental subroutine swap(a, b)
    real(8), intent(inout) :: a, b
    real(8) :: old
    old = a; a = b; b = old
  end subroutine

  ON_DEVICE integer function counted()
    integer :: calls(2)
    data calls /5, 1/
    calls(1) = calls(1) + calls(2)
    counted = calls(1)
  end function
end module
