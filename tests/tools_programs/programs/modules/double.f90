module precision
  integer, parameter :: wp = 8
end module
