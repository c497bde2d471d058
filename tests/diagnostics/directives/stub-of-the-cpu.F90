#ifndef ON_GPU
subroutine solve()
end subroutine
#else
subroutine solve(a, e)
  real :: a(9), e(9)
  !$acc update self(a)
end subroutine
#endif

subroutine bands(a, e)
  real :: a(9), e(9)
  !$acc host_data use_device(e)
  call solve(a, e)
  call unseen(a, e)                      ! expect: missing-use-device
  !$acc end host_data
end subroutine
