module grid
  integer :: n
end module
