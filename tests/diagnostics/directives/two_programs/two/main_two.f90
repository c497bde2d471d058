program two
  use fields
  allocate(walls(9), flow(9))
  walls = 1
  !$acc data copyin(walls)
  call drive()
  !$acc end data
end program

subroutine step_two()
  use fields
  !$acc kernels
  flow = walls
  !$acc end kernels
end subroutine
