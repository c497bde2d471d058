program one
  use fields
  allocate(walls(9), flow(9))
  walls = 1
  !$acc data create(walls) ! expect: stale-mapped-data
  call drive()
  !$acc end data
end program

subroutine step_one()
  use fields
  !$acc kernels
  flow = walls
  !$acc end kernels
end subroutine
