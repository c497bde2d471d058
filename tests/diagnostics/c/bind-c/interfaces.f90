module fitting
  use iso_c_binding
  implicit none
  interface
    subroutine scale(x, by, n, stream) bind(C)
      import
      real(c_float) :: x(*)
      real(c_float), value :: by
      integer(c_int), value :: n
      integer(c_intptr_t), value :: stream
    end subroutine
    integer(c_int) function reserve(memory, bytes) bind(C, name='allocate')
      import
      type(c_ptr) :: memory
      integer(c_size_t), value :: bytes
    end function
    subroutine copy(to, from, n) bind(C)
      import
      type(c_ptr), value :: to
      complex(c_double) :: from(*)
      integer(c_int) :: n
    end subroutine
    subroutine elsewhere(n) bind(C)
      integer :: n
    end subroutine
  end interface
end module

module faulty
  use iso_c_binding
  implicit none
  interface
    subroutine scale(x, by, n, stream) bind(C)
      import
      real(c_double) :: x(*)  ! expect: bind-c-mismatch
      integer(c_int), value :: by  ! expect: bind-c-mismatch
      integer(c_int) :: n  ! expect: bind-c-mismatch
      type(c_ptr), value :: stream
    end subroutine
    subroutine copy(to, from, n) bind(C)
      import
      type(c_ptr) :: to  ! expect: bind-c-mismatch
      real(c_double) :: from(*)
      integer(c_int), value :: n  ! expect: bind-c-mismatch
    end subroutine
    subroutine fill(x) bind(C)  ! expect: bind-c-mismatch
      import
      real(c_double) :: x(*)
    end subroutine
    integer(c_int) function finish() bind(C)  ! expect: bind-c-mismatch
      import
    end function
  end interface
end module
