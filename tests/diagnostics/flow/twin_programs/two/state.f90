module state
  type cell
    real :: mass
  end type
  real, allocatable :: h(:)
  type(cell), allocatable :: cells(:)
contains
  subroutine set_up()
    real, allocatable :: copy(:)
    allocate(copy, mold=h)
  end subroutine
end module
