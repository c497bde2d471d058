module effects
  implicit none
  integer :: calls
contains
  real function noisy(x)
    real, intent(in) :: x
    calls = calls + 1
    noisy = x
  end function

  pure real function quiet(x, y)
    real, intent(in) :: x
    real :: y  ! expect: side-effect
    real :: saved = 0  ! expect: side-effect
    character(16) :: text
    calls = 1  ! expect: side-effect
    print *, x  ! expect: side-effect
    write(text, *) x, calls
    if (x < 0) stop  ! expect: side-effect
    if (x < 0) error stop
    quiet = noisy(x)  ! expect: impure-call
    quiet = sqrt(x)
  end function

  impure elemental subroutine counted(x)
    real, intent(inout) :: x
    x = noisy(x)
  end subroutine

  subroutine loops(a)
    real :: a(4)
    integer :: i
    do concurrent (i = 1:4)
      a(i) = noisy(a(i))  ! expect: impure-call
      call random_number(a(i))  ! expect: impure-call
      a(i) = quiet(1.0, 2.0)
    end do
    forall (i = 1:4) a(i) = noisy(1.0)  ! expect: impure-call
  end subroutine
end module
