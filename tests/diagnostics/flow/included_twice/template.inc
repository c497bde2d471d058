#ifdef ON_DEVICE
  subroutine solve_on_device(address)
#else
  subroutine solve_on_host(values)
#endif
    integer :: address, values
    logical :: on_device
    on_device = .false.
#ifdef ON_DEVICE
    on_device = .true.
#endif
    if (on_device) print *, address
    if (.not. on_device) print *, values
  end subroutine
