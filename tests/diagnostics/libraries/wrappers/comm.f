      subroutine post(buf, n, dest)
      include 'mpif.h'
      real buf(*)
      integer dest
      call mpi_send(buf, n, MPI_REAL, dest, 0, MPI_COMM_WORLD, ierr)
      end
      subroutine first(buf, n, dest)
      include 'mpif.h'
      real buf(*)
      integer dest
      buf(1) = 0
      call mpi_send(buf, n, MPI_REAL, dest, 0, MPI_COMM_WORLD, ierr)
      end
      subroutine cfftf(n, c)
      complex c(n)
      c(1) = 0
      end
