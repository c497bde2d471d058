module first
  use second  ! expect: module-cycle
end module
