module counts
  integer, allocatable :: total, other
  !$acc declare present(total)           ! expect: nonstandard
  !$acc declare copy(other)              ! expect: bad-clause
end module
