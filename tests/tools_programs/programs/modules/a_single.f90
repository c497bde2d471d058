module precision
  integer, parameter :: wp = 4
end module
