!$acc directives would go here, once this is ported
subroutine plain(accuracy)
  implicit none
  real :: accuracy
  !$accuracy is relative
  !$omp is not used in this file
  !$acc data is copied by the caller
  !$ and this is a comment too
  accuracy = 0
end subroutine
