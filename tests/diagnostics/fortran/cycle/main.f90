program outside_the_cycle
  use first
  call s()
end program
