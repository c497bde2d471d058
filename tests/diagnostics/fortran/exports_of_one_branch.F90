module halos
  implicit none
  public :: exchange, wrap
  public :: exchnage_all ! expect: error
contains
  subroutine wrap()
  end subroutine
#ifdef MPI
  subroutine exchange()
  end subroutine
#endif
end module
