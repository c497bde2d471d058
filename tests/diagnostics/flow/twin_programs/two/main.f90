program two
  use state
  call set_up()
  call show(h(1:4)) ! expect: unallocated-array
end program
