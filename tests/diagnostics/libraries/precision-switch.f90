subroutine share(x, n)
  use mpi
  implicit none
  integer, parameter :: wp = kind(1d0)
  integer :: n, status
  real(wp) :: x(n)
  if (wp == kind(1.0)) then
    call MPI_Bcast(x, n, MPI_REAL, 0, MPI_COMM_WORLD, status)
  else if (wp == kind(1d0)) then
    call MPI_Bcast(x, n, MPI_INTEGER, 0, MPI_COMM_WORLD, status) ! expect: mpi-datatype
  else
    call MPI_Bcast(x, n, MPI_REAL16, 0, MPI_COMM_WORLD, status)
  end if
  select case (kind(x))
  case (4)
    call sscal(n, 2.0, x, 1)
  case (8)
    call dscal(n, 2.0, x, 1) ! expect: library-argument
  end select
end subroutine
