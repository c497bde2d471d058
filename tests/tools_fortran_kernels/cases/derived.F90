#include "../harness.F90"

module sample
  use harness
  implicit none
  type :: vec
    real(8) :: v(2) = [1, 2]
  contains
    procedure :: length
  end type
  type, extends(vec) :: particle
    integer(1) :: tag = 3
    logical :: alive
    complex :: charge = (1, -1)
  end type
  type :: view
    real(8), pointer :: values(:) => null()
  end type
  type(vec), parameter :: axes(2) = [vec([1, 0]), vec([0, 1])]
  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure from_real
  end interface
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    type(vec) :: a, b
    type(particle) :: p(3)
    type(view) :: w
    real(8), target :: t(6)
    real(8), pointer :: first, matrix(:, :)
    real(8), allocatable :: heap(:, :)

    ALL(a%v); P(p(2)%tag); P(p(3)%charge)
    b = vec(x(:2))
    a = a + b + axes(k(5))
    ALL(a%v); P(a .dot. b); P(a%length())
    a = vec([a%v(2), a%v(1)])
    b = x(3)
    ALL(a%v); ALL(b%v)
    p(1) = particle(x(3:4), alive=.true.)
    p(2)%vec = a
    p%alive = k(:3) > 0
    p(2:)%v(k(5)) = x(5:6)
    p%charge%re = x(:3)
    p = p(3:1:-1)
    ALL(p%v(1)); ALL(p%v(2)); P(count(p%alive)); P(p(1)%charge); P(sum(p%tag))
    call put_all(out, p%v(2))

    t = x(:6)
    P(associated(w%values))
    w%values => t(2::2)
    first => t(k(1))
    matrix(0:1, 1:3) => t
#ifdef _CUDA
    w%values = w%values + t(1:3)
#else
    ! gfortran 12 does not see that the two sides overlap.
    w%values = w%values + [t(1:3)]
#endif
    first = -first
    ALL(t); P(associated(w%values)); P(associated(first, t(3))); ALL(matrix(1, :))
    nullify (first)
    P(associated(first)); P(allocated(heap))
    allocate (heap(0:k(5), k(1)))
    heap = 1
    heap = heap + matrix
    ALL(heap); ALL(lbound(heap))
    deallocate (heap)
    P(allocated(heap))
  end subroutine

  ON_DEVICE type(vec) function add(a, b)
    type(vec), intent(in) :: a, b
    add%v = add%v + a%v + b%v
  end function

  ON_DEVICE real(8) function dot(a, b)
    type(vec), intent(in) :: a, b
    dot = sum(a%v * b%v)
  end function

  ON_DEVICE real(8) function length(self)
    class(vec), intent(in) :: self
    length = norm2(self%v)
  end function

  ON_DEVICE subroutine from_real(a, r)
    type(vec), intent(out) :: a
    real(8), intent(in) :: r
    a%v(1) = r
  end subroutine
end module
