program main
  real :: started, forgotten
  call start(started, 1.0)
  call add(started, 1.0)
  call add(forgotten, 1.0) ! expect: unset-value
end program
