module settings
  use mpi
  implicit none
  integer, parameter :: single_type = MPI_REAL, wp_type = MPI_DOUBLE_PRECISION
  integer :: chosen_type
end module

subroutine datatypes(a, z, n, comm)
  use settings
  implicit none
  integer :: n, comm, ierr, status(MPI_STATUS_SIZE), flag, disp
  integer(8) :: big
  real(8) :: a(n), total, pair(2), three(3)
  complex(8) :: z(n)
  logical :: ok
  character(len=80) :: title
  total = 0; pair = 0; three = 0; big = 0; ok = .true.; title = ''; disp = 0
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_REAL, MPI_SUM, comm, ierr)  ! expect: mpi-datatype
  call MPI_Bcast(big, 1, MPI_INTEGER, 0, comm, ierr)  ! expect: mpi-datatype
  call MPI_Bcast(a, n, single_type, 0, comm, ierr)  ! expect: mpi-datatype
  call MPI_Bcast(z, n, MPI_REAL8, 0, comm, ierr)  ! expect: mpi-datatype
  call MPI_Bcast(a, n, MPI_DOUBLE_COMPLEX, 0, comm, ierr)  ! expect: mpi-datatype
  call MPI_Bcast(a, 8 * n, MPI_REAL8, 0, comm, ierr)  ! expect: wrong-count
  call MPI_Bcast(three, 4, MPI_REAL8, 0, comm, ierr)  ! expect: wrong-count
  call MPI_Bcast(a, n, MPI_REAL8, 0, comm)  ! expect: argument-count
  call MPI_Barrier(MPI_COMM_WROLD, ierr)  ! expect: misspelt-name
  call MPI_Barier(comm, ierr)  ! expect: misspelt-name
  call MPI_Recv(a, n, MPI_REAL8, 0, 0, comm, flag, ierr)  ! expect: library-argument
  call MPI_File_seek(comm, disp, MPI_SEEK_SET, ierr)  ! expect: library-argument

  call MPI_Allreduce(MPI_IN_PLACE, total, 1, wp_type, MPI_SUM, comm, ierr)
  call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, comm, ierr)
  call MPI_Bcast(a(2:n), n - 1, chosen_type, 0, comm, ierr)
  call MPI_Bcast(a(2), 8 * (n - 1), MPI_BYTE, 0, comm, ierr)
  call MPI_Bcast(z, 2 * n, MPI_DOUBLE_PRECISION, 0, comm, ierr)
  call MPI_Bcast(ok, 1, MPI_LOGICAL, 0, comm, ierr)
  call MPI_Bcast(title, 80, MPI_CHARACTER, 0, comm, ierr)
  call MPI_Gather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, a, 1, MPI_REAL8, 0, comm, ierr)
  call MPI_Reduce(total, 0, 1, MPI_REAL8, MPI_SUM, 0, comm, ierr)
  call MPI_Recv(three, 100, MPI_REAL8, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, status, ierr)
  call MPI_Recv(a, n, MPI_REAL8, status(MPI_SOURCE), 0, comm, MPI_STATUS_IGNORE, ierr)
  call MPIX_Comm_agree(comm, flag, ierr)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, flag, big, ierr)
  select case (ierr)
  case (MPI_ERR_COMM)
  case (MPI_ERR_TYPE)
  end select
end subroutine

subroutine included(a, n)
  include 'mpif.h'
  real(8) :: a(n), start
  integer(8) :: wide
  wide = n
  mpi_comm = MPI_COMM_WORLD
  start = MPI_Wtime()
  call MPI_Bcast(a, n, MPI_REAL, 0, mpi_comm, ierr)  ! expect: mpi-datatype
  call MPI_Abort(mpi_comm, 1)  ! expect: argument-count
  call MPI_Bcast(a, n, MPI_DOUBLE_PRECISON, 0, mpi_comm, ierr)  ! expect: misspelt-name
  call MPI_Comm_rank(mpi_comm, rank, ierr)  ! expect: library-argument
  call MPI_Bcast(a, wide, MPI_REAL8, 0, mpi_comm, ierr)
end subroutine

subroutine typed_handles(a, n, comm)
  use mpi_f08
  implicit none
  integer :: n, rank
  real :: a(n)
  type(MPI_Comm) :: comm
  type(MPI_Status) :: status, statuses(2)
  type(MPI_Request) :: requests(2)
  type(MPI_Datatype), parameter :: wide = MPI_REAL8
  if (comm == MPI_COMM_NULL .or. comm%MPI_VAL == 0) return
  call MPI_Comm_rank(comm, rank)
  call MPI_Recv(a, int(n, MPI_COUNT_KIND), MPI_REAL, 0, 0, comm, status)
  call MPI_Irecv(a, n, MPI_REAL, status%MPI_SOURCE, 0, comm, requests(1))
  call MPI_Isend(rank, 1, MPI_INTEGER, dest=0, tag=0, comm=comm, request=requests(2))
  if (requests(1) /= MPI_REQUEST_NULL) call MPI_Waitall(2, requests, statuses)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  call MPI_Bcast(a, n, wide, 0, comm)  ! expect: mpi-datatype
  call MPI_Bcast(a, n, comm, 0, MPI_REAL)  ! expect: argument-mismatch
end subroutine

subroutine two_mistakes(a, b, n, comm)
  use mpi
  implicit none
  integer :: n, comm, ierr
  real(8) :: a(n), b(n)
  call MPI_Bcast(a, n, MPI_REAL, 0, comm)  ! expect: argument-count, mpi-datatype
  call MPI_Allreduce(a, b, n, MPI_SUM, MPI_REAL8, comm, ierr)  ! expect: mpi-datatype
  call MPI_Barrier(MPI_WORLD_COMM, ierr)  ! expect: misspelt-name
  call MPI_Bcast(a, n, MPI_DOUBLE_PRESICION, 0, comm, ierr)  ! expect: misspelt-name
end subroutine

module wrappers
  use mpi
  implicit none
  interface MPI_Bcast
    module procedure share
  end interface
contains
  subroutine share(x)
    real :: x
    integer :: ierr
    call MPI_Bcast(x, 1, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
  end subroutine
end module
