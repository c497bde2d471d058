subroutine release(a, p)
  real, allocatable, intent(in) :: a(:)
  real, pointer, intent(in) :: p(:)
  deallocate(a) ! expect: warning
  deallocate(p) ! expect: error
end subroutine
