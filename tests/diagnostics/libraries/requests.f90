subroutine forgotten(a, n, comm)
  use mpi
  integer :: n, comm, ierr, request
  real :: a(n)
  call MPI_Irecv(a, n, MPI_REAL, 0, 0, comm, request, ierr)  ! expect: unwaited-request
end subroutine

subroutine overwritten(a, b, n, comm)
  use mpi
  integer :: n, comm, ierr, request
  real :: a(n), b(n)
  call MPI_Irecv(a, n, MPI_REAL, 0, 0, comm, request, ierr)  ! expect: unwaited-request
  call MPI_Isend(b, n, MPI_REAL, 0, 0, comm, request, ierr)
  call MPI_Wait(request, MPI_STATUS_IGNORE, ierr)
end subroutine

subroutine waited(a, b, n, comm, rank, handed_back)
  use mpi
  integer :: n, comm, rank, ierr, k, requests(2), either, handed_back, handed_on
  real :: a(n), b(n)
  k = 1
  call MPI_Irecv(a, n, MPI_REAL, 0, 0, comm, requests(k), ierr)
  k = k + 1
  call MPI_Isend(b, n, MPI_REAL, 0, 0, comm, requests(k), ierr)
  if (ierr /= MPI_SUCCESS) return
  call MPI_Waitall(k, requests, MPI_STATUSES_IGNORE, ierr)
  call MPI_Irecv(a, n, MPI_REAL, 0, 0, comm, requests(1), ierr)
  call MPI_Isend(b, n, MPI_REAL, 0, 0, comm, requests(2), ierr)
  call MPI_Ibarrier(comm, either, ierr)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
  call MPI_Wait(either, MPI_STATUS_IGNORE, ierr)
  if (rank == 0) call MPI_Isend(b, n, MPI_REAL, 1, 0, comm, either, ierr)
  if (rank /= 0) call MPI_Irecv(b, n, MPI_REAL, 0, 0, comm, either, ierr)
  call MPI_Wait(either, MPI_STATUS_IGNORE, ierr)
  call MPI_Ibarrier(comm, handed_on, ierr)
  call finish(handed_on)
  call MPI_Ibarrier(comm, handed_back, ierr)
end subroutine
