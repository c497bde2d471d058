! What cannot be seen silences only what may depend on it.
module passes_on
  use solver_library  ! expect: unknown-module
end module

module keeps_private
  use solver_library  ! expect: unknown-module
  private
  public :: handle
end module

subroutine anything()
  use passes_on
  implicit none
  type(matrix) :: a
  real(wp) :: x = 0
  a%rows = sqrt(a, tolerance) + x
end subroutine

subroutine listed()
  use keeps_private
  use other_library, only: solve  ! expect: unknown-module
  implicit none
  call solve(handle%size)
  print *, tolerance  ! expect: undeclared-name
end subroutine

subroutine by_prefix()
  implicit none
  include 'mpif.h'
  print *, MPI_COMM_WORLD
  print *, rank_count  ! expect: undeclared-name
end subroutine

subroutine lost_declarations(a)
  implicit none
  include 'generated.inc'
  a(1) = coefficients(2)
end subroutine
