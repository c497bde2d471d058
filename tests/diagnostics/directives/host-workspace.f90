subroutine solve(n, a, b)
  implicit none
  integer :: n
  real :: a(n, n), b(n), on_host(n)
  !$acc host_data use_device(a)
  call library_solve(n, a, on_host)
  call library_apply(n, a, b) ! expect: missing-use-device
  !$acc end host_data
end subroutine
