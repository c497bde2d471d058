module library
  implicit none
  interface scale_by
    module procedure scale_real, scale_integer
  end interface
  interface twins  ! expect: ambiguous-generic
    module procedure scale_real, scale_again
  end interface
  abstract interface
    real function curve(x)
      real, intent(in) :: x
    end function
  end interface
contains
  subroutine relax(u, n, tolerance)
    real :: u(*)
    integer, intent(out) :: n
    real(8), optional :: tolerance
  end subroutine
  subroutine scale_real(a)
    real :: a(:)
  end subroutine
  subroutine scale_again(b)
    real :: b(:)
  end subroutine
  subroutine scale_integer(a)
    integer :: a(:)
  end subroutine
  subroutine grow(a, p)
    real, allocatable :: a(:)
    real, pointer :: p
  end subroutine
  subroutine plot(f)
    procedure(curve) :: f
  end subroutine
  real function line(x)
    real, intent(in) :: x
    line = x
  end function
end module

subroutine caller(open_ended)
  use library
  implicit none
  real :: u(4), grid(2, 2), x, open_ended(*)
  real, allocatable :: grown(:)
  real, pointer :: p
  integer :: n
  call relax(grid, n)
  call relax(u(2), tolerance=1d0, n=n)
  call relax(u)  ! expect: argument-count
  call relax(u, n, 1d0, 2)  ! expect: argument-count
  call relax(u, n, tolerence=1d0)  ! expect: argument-keyword
  call relax(u, n, u=u)  ! expect: argument-keyword
  call relax(u, n, 1.0)  ! expect: argument-mismatch
  call relax(u, x)  ! expect: argument-mismatch
  call relax(u, 4)  ! expect: argument-mismatch
  call relax(x, n)  ! expect: warning
  call scale_by(u)
  call scale_by(grid)  ! expect: no-matching-specific
  call scale_real(open_ended)  ! expect: argument-mismatch
  call grow(grown, p)
  call grow(u, p)  ! expect: argument-mismatch
  call grow(grown, x)  ! expect: argument-mismatch
  call plot(line)
  call plot(relax)  ! expect: argument-mismatch
  call plot(x)  ! expect: argument-mismatch
  x = curve(1.0)  ! expect: misused-name
  x = relax(u, n)  ! expect: misused-name
  x = sqrt(n)  ! expect: argument-mismatch
  call old_style(x=1)  ! expect: argument-keyword
  call old_style(n)
  call old_style(n, n)  ! expect: warning
  ! The program's own procedure, and not the intrinsic of Fortran 2023.
  call split(x, n)
end subroutine

subroutine old_style(x)
end subroutine

subroutine split(x, n)
end subroutine
