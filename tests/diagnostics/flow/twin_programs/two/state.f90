module state
  type cell
    real :: mass
  end type
  real, allocatable :: h(:)
  type(cell), allocatable :: cells(:)
contains
  subroutine set_up()
    continue
  end subroutine
end module
