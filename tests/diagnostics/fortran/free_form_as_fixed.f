module plain
  use iso_c_binding
  implicit none
  integer(c_int) :: count = 0
contains
  subroutine add(step, &  ! expect: syntax-error
                 times)
    integer :: step, times
    count = count + step * times
  end subroutine
end module
