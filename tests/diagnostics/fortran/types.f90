module vectors
  implicit none
  type vector
    real :: x, y = 0
  end type
  interface operator(+)
    module procedure add
  end interface
  interface assignment(=)
    module procedure fill
  end interface
contains
  elemental type(vector) function add(a, b)
    type(vector), intent(in) :: a, b
    add = vector(a%x + b%x, a%y + b%y)
  end function

  subroutine fill(v, x)
    type(vector), intent(out) :: v
    real, intent(in) :: x
    v = vector(x, x)
  end subroutine

  subroutine operations(v, n, flag)
    type(vector) :: v
    integer :: n
    logical :: flag
    real :: a(4), b(5), grid(4, 4)
    real, allocatable :: grown(:)
    v = v + v
    v = 1.0
    v = 1  ! expect: type-mismatch
    v = v * v  ! expect: type-mismatch
    n = 'four'  ! expect: type-mismatch
    n = 'a' + 1  ! expect: type-mismatch
    if (a(1)) n = 1  ! expect: type-mismatch
    if (a > 0) n = 1  ! expect: shape-mismatch
    a = b  ! expect: shape-mismatch
    a = b(2:)
    a = a + b  ! expect: shape-mismatch
    n = a  ! expect: shape-mismatch
    grown = b
    grown = grid  ! expect: shape-mismatch
    grid(n) = 0  ! expect: subscript-count
    a(1.5) = 0  ! expect: warning
    a = [1.0, 2.0, 3.0, 'x']  ! expect: type-mismatch
    v = vector(y=1.0)  ! expect: invalid-constructor
    v = vector(1.0, 2.0, 3.0)  ! expect: invalid-constructor
    v = vector(x=1)
    ! nvfortran's extensions
    if (n) flag = n
    if (flag == .true.) a(1) = b(1) * (n > 0)
  end subroutine

  subroutine declarations(n)
    integer :: n
    real(6) :: x  ! expect: invalid-kind
    real(n) :: y  ! expect: not-constant
    integer, parameter :: m = 2 * n  ! expect: not-constant
    integer, parameter :: k = kind(n), none = 1 / (k - k)  ! expect: not-constant
    integer, parameter :: sizes(2) = [1, 2, 3]  ! expect: shape-mismatch
    real(k), parameter :: small = tiny(small)
  end subroutine

  subroutine pointers()
    real :: plain(4)
    real, target :: line(4), square(2, 2)
    integer, target :: counts(4)
    real, pointer :: p(:), q(:, :)
    procedure(fill), pointer :: action
    p => line(1:2)
    p => null()
    q(1:2, 1:2) => line
    p => plain  ! expect: invalid-pointer-assignment
    p => counts  ! expect: invalid-pointer-assignment
    p => square  ! expect: invalid-pointer-assignment
    plain => line  ! expect: invalid-pointer-assignment
    action => fill
    action => operations  ! expect: invalid-pointer-assignment
  end subroutine
end module
