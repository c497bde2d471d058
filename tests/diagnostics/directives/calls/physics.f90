module physics
  interface limit
    module procedure limit_on_host, limit_on_device
  end interface
contains
  real function flux(u)
    flux = u * u
  end function
  real function source(u)
    !$acc routine seq
    source = flux(u)                 ! expect: warning
  end function
  subroutine column(a)
    !$acc routine vector
    real :: a(9)
    a = 0
  end subroutine
  subroutine sweep()
    !$acc routine worker
  end subroutine
  real function limit_on_host(u)
    limit_on_host = u
  end function
  attributes(device) real function limit_on_device(u)
    limit_on_device = u
  end function
end module
