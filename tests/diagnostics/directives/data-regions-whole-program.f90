module state
  implicit none
  type :: grid
    real, allocatable :: u(:), v(:)
    real :: time
  end type
  real, allocatable :: field(:), flux(:), wall(:)
  real :: gravity
  !$acc declare create(gravity)
contains
  subroutine start()
    allocate(field(9), flux(9), wall(9))
    field = 1; flux = 0; wall = 0
    !$acc enter data copyin(field, flux, wall) ! expect: stale-mapped-data
  end subroutine

  ! With no clause, it works on whatever copy the device has.
  subroutine relax(a)
    real :: a(9)
    integer :: i
    !$acc parallel loop
    do i = 1, 9
      a(i) = a(i) / 2
    end do
  end subroutine

  subroutine stage()
    call relax(field)
  end subroutine

  subroutine step()
    call stage()
  end subroutine

  subroutine save_field()
    print *, field
  end subroutine

  subroutine report_flux()
    call relax(flux)
    print *, flux
  end subroutine

  subroutine diagnose()
    call report_flux()
  end subroutine

  subroutine doubled(a, b)
    real :: a(9), b(9)
    !$acc data copyin(a, b)
    !$acc kernels
    b = 2 * a
    !$acc end kernels
    !$acc end data
  end subroutine

  real function weight(mass)
    !$acc routine seq
    real :: mass
    weight = mass * gravity
  end function

  subroutine fall(a)
    real :: a(9)
    integer :: i
    !$acc parallel loop
    do i = 1, 9
      a(i) = weight(a(i))
    end do
  end subroutine

  subroutine constants(a)
    real :: a(9)
    gravity = 9.8
    call fall(a)                               ! expect: stale-mapped-data
    gravity = 1.6
    !$acc update device(gravity)
    call fall(a)
  end subroutine

  subroutine advance(g)
    type(grid) :: g
    !$acc kernels present(g%u, g%v)
    g%u = g%u + g%v
    !$acc end kernels
    g%time = g%time + 1
  end subroutine

  subroutine components(g, h)
    type(grid) :: g, h
    !$acc enter data copyin(g, g%u, g%v, h, h%u, h%v)
    call advance(g)
    print *, g%v, h%u
    print *, g%u                               ! expect: stale-mapped-data
    call advance(h)
    !$acc update self(h%u)
    print *, h%u
    call advance(h)
    call out_of_sight(h)
    print *, h%u
  end subroutine

  subroutine results()
    real :: x(9), y(9), z(9)
    x = 1
    call doubled(x, y)
    print *, y                                 ! expect: stale-mapped-data
    !$acc data copyout(z)
    call doubled(x, z)
    !$acc end data
    print *, z
    call relax(x)
    print *, x
  end subroutine
end module

program main
  use state
  implicit none
  integer :: n, plots, saves
  read *, plots, saves
  call start()
  do n = 1, 100
    call step()
    call smooth()
    if (mod(n, plots) == 0) then
      !$acc update self(field, wall)
      call save_field()
      print *, wall
    end if
    if (mod(n, saves) == 0) call save_field()  ! expect: stale-mapped-data
    if (mod(n, 2 * plots) == 0) print *, wall
  end do
  call diagnose()                              ! expect: stale-mapped-data
contains
  subroutine smooth()
    call relax(wall)
  end subroutine
end program
