program one
  use state
  call set_up()
  h(1) = 0
  cells(1)%mass = 0 ! expect: unallocated-array
end program
