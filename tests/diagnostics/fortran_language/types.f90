module solvers
  implicit none
  type, abstract :: solver
    real :: time
  contains
    procedure(stepping), deferred :: step
    procedure, non_overridable :: describe
  end type
  abstract interface
    subroutine stepping(self, dt)
      import :: solver
      class(solver), intent(inout) :: self
      real, intent(in) :: dt
    end subroutine
  end interface

  type, extends(solver) :: euler
  contains
    procedure :: step => euler_step
    procedure :: by_type  ! expect: bad-binding
    procedure, nopass :: unpassed => by_type
    final :: by_type
  end type
  type, extends(solver) :: unfinished  ! expect: bad-override
  end type
  type, extends(solver) :: renamed
  contains
    procedure :: step => renamed_step  ! expect: bad-override
    final :: describe  ! expect: bad-type
  end type
  type :: node
    type(node) :: next  ! expect: bad-type
    type(node), pointer :: previous
  end type
  type(solver) :: instance  ! expect: bad-declaration
contains
  subroutine describe(self)
    class(solver), intent(in) :: self
  end subroutine

  subroutine euler_step(self, h)
    class(euler), intent(inout) :: self
    real :: h
    select type (self)
    type is (euler)
    type is (node)  ! expect: bad-select
    class is (euler)
    type is (euler)  ! expect: bad-select
    end select
  end subroutine

  subroutine renamed_step(self, h)
    class(renamed), intent(inout) :: self
    real(8), intent(in) :: h
  end subroutine

  subroutine by_type(self)
    type(euler), intent(inout) :: self
  end subroutine
end module
