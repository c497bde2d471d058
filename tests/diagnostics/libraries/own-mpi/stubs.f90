subroutine mpi_barrier(comm)
  integer :: comm
  print *, comm
end subroutine
