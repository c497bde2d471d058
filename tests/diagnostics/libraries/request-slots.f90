module halos
  use mpi
  implicit none
  integer :: status
contains
  subroutine each_trip(x, n)
    integer :: n, i, request
    real :: x(n)
    do i = 1, n
      call MPI_Irecv(x(i), 1, MPI_REAL, i, 0, MPI_COMM_WORLD, request, status) ! expect: unwaited-request
    end do
    call MPI_Wait(request, MPI_STATUS_IGNORE, status)
  end subroutine

  subroutine one_trip(x, n, mine)
    integer :: n, i, mine, request
    real :: x(n)
    do i = 1, n
      if (i == mine) call MPI_Irecv(x(i), 1, MPI_REAL, i, 0, MPI_COMM_WORLD, request, status)
    end do
    call MPI_Wait(request, MPI_STATUS_IGNORE, status)
  end subroutine

  subroutine either_side(x, is_left, is_right)
    logical :: is_left, is_right
    integer :: request
    real :: x
    if (is_left) call MPI_Irecv(x, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, request, status)
    if (is_right) call MPI_Isend(x, 1, MPI_REAL, 1, 0, MPI_COMM_WORLD, request, status)
    call MPI_Wait(request, MPI_STATUS_IGNORE, status)
  end subroutine

  subroutine two_axes(x, along_x, along_y)
    logical :: along_x, along_y
    integer :: request
    real :: x
    if (along_x) call MPI_Irecv(x, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, request, status) ! expect: unwaited-request
    if (along_y) then
      call MPI_Irecv(x, 1, MPI_REAL, 1, 0, MPI_COMM_WORLD, request, status)
      call MPI_Wait(request, MPI_STATUS_IGNORE, status)
    end if
  end subroutine

  subroutine half_waited(x, y)
    integer :: requests(2)
    real :: x, y
    call MPI_Irecv(x, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, requests(1), status)
    call MPI_Isend(y, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, requests(2), status) ! expect: unwaited-request
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, status)
  end subroutine

  subroutine short_count(x, y)
    integer :: requests(0:2)
    real :: x, y
    call MPI_Irecv(x, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, requests(1), status)
    call MPI_Isend(y, 1, MPI_REAL, 0, 0, MPI_COMM_WORLD, requests(2), status) ! expect: unwaited-request
    requests(0) = MPI_REQUEST_NULL
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, status)
  end subroutine
end module
