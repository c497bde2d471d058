module mesh
  implicit none
  private
  integer, parameter :: padding = 2
  integer, public :: cells, shared_count
  type, public :: box
    real :: side
    real, private :: secret
  end type
  public :: volume, missing  ! expect: undeclared-name
contains
  real function volume(b)
    type(box) :: b
    volume = b%secret * padding
  end function
end module

module solver
  integer :: shared_count
end module

subroutine uses()
  use mesh, only: cells, box
  use mesh, only: faces  ! expect: not-in-module
  use mesh, only: padding  ! expect: private-name
  implicit none
  type(box) :: b
  type(sphere) :: s  ! expect: undeclared-name
  real :: cells  ! expect: duplicate-declaration
  integer :: n
  real :: n  ! expect: duplicate-declaration
  n = faces + s%radius
  n = total  ! expect: undeclared-name
  n = total + 1
  b%side = b%sied  ! expect: unknown-component
  b%side = b%secret  ! expect: private-name
  n = n%part  ! expect: unknown-component
  n = n(1)  ! expect: misused-name
end subroutine

subroutine clashes(cells)
  use mesh
  use solver
  implicit none
  ! nvfortran lets a dummy hide a name from a module.
  integer :: cells
  type(box) :: b
  cells = shared_count  ! expect: ambiguous-name
  cells = padding  ! expect: private-name
  call volume(b)  ! expect: misused-name
  cells = volume  ! expect: misused-name
end subroutine

subroutine renames()
  use mesh
  use solver, iterations => shared_count
  implicit none
  shared_count = iterations
end subroutine

subroutine untyped(x, callback)  ! expect: undeclared-name
  implicit none
  real, external :: f
  real :: g, square, y
  square(y) = y * y
  call callback(f(x), g(1), square(2.0))
  call elsewhere(h(1))  ! expect: undeclared-name
end subroutine

subroutine interfaces()
  integer, parameter :: dp = 8
  interface
    subroutine imported(x)
      import
      real(dp) :: x
    end subroutine
    subroutine not_imported(x)
      real(dp) :: x  ! expect: undeclared-name
    end subroutine
  end interface
end subroutine
