module shapes
  implicit none
  integer :: n
  integer, parameter :: m = 4, primes(*) = [2, 3, 5]
  real :: by_variable(n)  ! expect: bad-bounds
  real :: by_constant(m)
  real :: no_bounds(:)  ! expect: bad-declaration
  real, allocatable :: fixed(3)  ! expect: bad-declaration
  real, allocatable, pointer :: both(:)  ! expect: bad-attribute
  real, public, private :: torn  ! expect: bad-attribute
  character(*) :: no_length  ! expect: bad-declaration
  character(*), parameter :: title = 'shapes'
  character(:), allocatable :: grown
  integer, parameter :: no_value  ! expect: bad-initialization
  real, pointer :: nowhere => null()
  type :: point
    real :: x
  end type
  class(point) :: not_dynamic  ! expect: bad-declaration
contains
  subroutine arguments(a, k, given, copied, anything)
    real :: a(:)
    integer, intent(in) :: k
    integer :: given = 1  ! expect: bad-initialization
    integer, value, intent(out) :: copied  ! expect: bad-attribute
    type(*) :: anything(*)
    real, intent(in) :: forgotten  ! expect: bad-attribute
    real, pointer :: p = 0  ! expect: bad-initialization
    integer :: unset
    real :: work(k, size(a))
    real :: garbage(unset)  ! expect: bad-bounds
    real, save :: kept(k)  ! expect: bad-bounds
    real :: star(*)  ! expect: bad-declaration
    real, private :: hidden  ! expect: bad-attribute
  end subroutine
end module

subroutine storage(argument)
  real :: argument, weights(2), exact(3), plain
  real, allocatable :: work(:)
  real :: rest(4)
  common /a/ argument  ! expect: bad-storage
  common /b/ work  ! expect: bad-storage
  common /c/ plain
  equivalence (work, rest)  ! expect: bad-storage
  equivalence (rest(2), other)
  data weights /0.25, 0.5, 0.25/  ! expect: bad-data
  data (exact(i), i = 1, 3) /2*0.0, 1.0/
end subroutine
