! A variable that only `data` names is its module's, and has that value.
module scales
  data factor /2.0/
end module

program main
  use scales
  print *, factor
  print *, offset ! expect: unset-value
end program
