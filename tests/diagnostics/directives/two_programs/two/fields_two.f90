module fields
  real, allocatable :: walls(:), flow(:)
end module
