subroutine add(total, x)
  real, intent(inout) :: total
  real, intent(in) :: x
  total = total + x
end subroutine

subroutine start(total, x)
  real, intent(inout) :: total
  real, intent(in) :: x
  total = x
end subroutine
