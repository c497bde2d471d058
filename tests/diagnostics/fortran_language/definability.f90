module settings
  implicit none
  integer, protected :: level = 0
  integer, parameter :: limit = 8
  type :: box
    real, pointer :: shared_part(:)
    real :: own_part(2)
  end type
contains
  subroutine raise(n)
    integer, intent(inout) :: n
    level = level + 1
    n = level
  end subroutine
end module

subroutine changes(n, b, p, rest, shape)
  use settings
  implicit none
  integer, intent(in) :: n
  type(box), intent(in) :: b
  real, pointer, intent(in) :: p(:)
  real :: rest(*)
  class(box) :: shape
  integer :: i, j
  n = 1  ! expect: read-only
  limit = 2  ! expect: read-only
  level = 3  ! expect: read-only
  call raise(n)  ! expect: read-only
  read(*, *) n  ! expect: read-only
  b%own_part = 0  ! expect: read-only
  b%shared_part = 0
  p = 0
  p => null()  ! expect: read-only
  rest = 0  ! expect: unknown-size
  j = sum(rest)  ! expect: unknown-size
  rest(1:n) = 0
  shape = b  ! expect: read-only
  associate (twice => 2 * n, alias => n, free => j)
    twice = 1  ! expect: read-only
    alias = 1  ! expect: read-only
    free = 1
  end associate
  do i = 1, n
    i = i + 1  ! expect: loop-variable-changed
    do i = 1, 2  ! expect: loop-variable-changed
    end do
    j = i
  end do
  i = 0
end subroutine
