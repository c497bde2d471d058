subroutine give_up(comm, n)
  include 'mpif.h'
  integer :: comm
  if (n == 1) call MPI_Abort(comm, 1)  ! expect: argument-count
  if (n == 2) call MPI_Abort(comm, 2)
  if (n == 3) call MPI_Abort(comm, 3)
  call MPI_Barrier(comm)  ! expect: argument-count
  call MPI_Barrier(comm)  ! expect: argument-count
end subroutine

subroutine lose_two(a, comm)
  use mpi
  integer :: comm, first, second
  call MPI_Isend(a, 1, MPI_REAL, 0, 0, comm, first, ierr)  ! expect: unwaited-request
  call MPI_Isend(a, 1, MPI_REAL, 1, 0, comm, second, ierr)
end subroutine
