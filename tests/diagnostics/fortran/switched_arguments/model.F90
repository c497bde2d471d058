#ifdef OCEAN
#define SALTY
#endif
#define JOIN(a, b) a/**/b
module model
  use iso_fortran_env
  implicit none
  integer, parameter :: wp = JOIN(real,BITS)
#ifdef SALTY
  real :: salt
#endif
contains
  subroutine step(t &
#ifdef OCEAN
    , s &
#endif
    )
    real :: t
#ifdef OCEAN
    real :: s
#endif
    t = 0
  end subroutine

  subroutine clear(t)
    real :: t
    t = 0
  end subroutine

  subroutine run(t, s)
    real :: t, s
    salt = 1
    call step(t, s)
    call clear(t, s) ! expect: error
  end subroutine
end module
