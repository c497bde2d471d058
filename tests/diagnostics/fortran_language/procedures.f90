module headers
  implicit none
  type :: vector
    real :: x
  end type
  interface operator(+)
    module procedure add_vectors, add_reals, add_in_place
  end interface
  interface assignment(=)
    module procedure from_real
  end interface
  interface
    module subroutine step(dt)
      real, intent(in) :: dt
    end subroutine
    module subroutine reset(dt)
      real, intent(in) :: dt
    end subroutine
  end interface
contains
  type(vector) function add_vectors(a, b)
    type(vector), intent(in) :: a, b
    add_vectors%x = a%x - (-b%x)
  end function

  real function add_reals(a, b)  ! expect: bad-operator
    real, intent(in) :: a, b
    add_reals = a
  end function

  type(vector) function add_in_place(a, b, c)  ! expect: bad-operator
    type(vector), intent(in) :: a, b, c
    add_in_place = a
  end function

  subroutine from_real(v, x)
    type(vector), intent(out) :: v
    real, intent(in) :: x
    v%x = x
  end subroutine

  elemental real function norm(v)
    real, intent(in) :: v(3)  ! expect: bad-procedure
    norm = v(1)
  end function nrom  ! expect: end-name-mismatch
end module

submodule (headers) bodies
contains
  module subroutine step(dt)  ! expect: bad-procedure
    real(8), intent(in) :: dt
  end subroutine

  module subroutine reset(dt)
    real, intent(in) :: dt
  end subroutine
end submodule
