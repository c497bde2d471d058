subroutine elements(old_style)
  integer, parameter :: dimensions = 2
  real :: v(3), w(0:2), x(dimensions), old_style(1)
  v(0) = 1.0  ! expect: subscript-out-of-range
  w(0) = old_style(2)
  if (dimensions == 3) x(3) = v(3)
end subroutine

subroutine elements()  ! expect: duplicate-declaration
end subroutine
