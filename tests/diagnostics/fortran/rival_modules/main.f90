! The build takes either module, so what one of them allows is no error.
program main
  use backend
  implicit none
  call start(device_count)
  print *, thread_count  ! expect: undeclared-name
end program
