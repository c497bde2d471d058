module solver
#ifdef OLD_MPI
  use mpi
#else
  use mpi_f08
#endif
  private
  public :: prepare
contains
  subroutine prepare(comm)
    type(MPI_Comm) :: comm
    call MPI_Barrier(comm)
  end subroutine
end module

subroutine either_form()
#ifdef NEW_MPI
  use mpi_f08
#else
  use mpi
#endif
  use solver
  call prepare(MPI_COMM_WORLD)
  call prepare(1.0)  ! expect: argument-mismatch
end subroutine
