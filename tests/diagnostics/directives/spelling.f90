subroutine slips(a, n)
  implicit none
  integer :: n, i
  real :: a(n), total
  !$acc paralel loop copyin(aa) collapse(3)  ! expect: unknown-directive, undeclared-name, bad-directive-loop
  do i = 1, n
    a(i) = 0
  end do
  !$acc parallel lop                         ! expect: unknown-directive
  do i = 1, n
    a(i) = 0
  end do
  !$acc data copyn(a)                        ! expect: unknown-directive
  !$acc update self(a(1:m))                  ! expect: undeclared-name
  !$acc update self(b(1:n))                  ! expect: undeclared-name
  !$acc edn data                             ! expect: unknown-directive
  !$ACC ENTER DATA PCOPYIN(a), &
  ! A comment may stand between the lines.
  !$ACC& CREATE(tot&
  !$ACC&al)
  !$acc update self(/nowhere/)               ! expect: undeclared-name
end subroutine
