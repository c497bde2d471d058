module backend
  integer :: device_count
contains
  subroutine start(device)
    integer :: device
  end subroutine
end module
