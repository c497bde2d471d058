program serial
  include 'mpif.h'
  call mpi_barrier(MPI_COMM_WORLD)
end program
