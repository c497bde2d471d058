module stages
  implicit none
  real, allocatable :: walls(:), rates(:), sent(:)
contains
  subroutine advance(c, n)
    integer :: n, i
    real :: c(n)
    !$acc parallel loop present(c)
    do i = 1, n
      c(i) = c(i) + 1
    end do
  end subroutine

  subroutine scan(c, n)
    integer :: n, i
    real :: c(n)
    !$acc serial present(c)
    do i = 1, n
      if (i > 1) c(i) = c(i-1)
      c(i) = i
    end do
    !$acc end serial
  end subroutine

  subroutine errors_and_sums(n)
    integer :: n
    real :: errors(n), sums(n)
    errors = 0
    !$acc data copyout(errors, sums)
    call advance(errors, n)              ! expect: stale-mapped-data
    call scan(sums, n)
    !$acc end data
    print *, errors, sums
  end subroutine

  subroutine mask(w)
    real :: w(9), own(9)
    !$acc kernels
    own = w
    !$acc end kernels
    print *, own
  end subroutine

  subroutine upload(w)
    real :: w(9)
    !$acc update device(w)
  end subroutine

  subroutine start()
    allocate(walls(9), rates(9), sent(9))
    walls = 1; rates = 2; sent = 3
    !$acc enter data create(walls)       ! expect: stale-mapped-data
    !$acc enter data create(rates)       ! expect: stale-mapped-data
    !$acc enter data create(sent)
  end subroutine

  subroutine step(a)
    real :: a(9)
    integer :: i
    call upload(sent)
    call mask(sent)
    call mask(walls)
    do concurrent (i = 1:9)
      a(i) = rates(i)
    end do
  end subroutine

  subroutine check(status)
    integer :: status
    if (status /= 0) stop
  end subroutine

  subroutine output(a, b)
    real :: a(9), b(9)
    !$acc update self(a) async
#ifdef SINGLE
    call check(4)
#else
    call check(8)
#endif
    print *, a(1)                        ! expect: missing-wait
    !$acc update self(b) async
#ifdef ON_GPU
    call drain()
#else
    call check(8)
#endif
    print *, b(1)
  end subroutine

  subroutine discard(a)
    real, allocatable :: a(:)
    !$acc exit data copyout(a) async
    deallocate(a)                        ! expect: missing-wait
  end subroutine

  subroutine transform(n)
    use cublas
    integer :: n
    real :: x(n), y(n)
    x = 1; y = 2
    !$acc data copyin(x, y)
    !$acc host_data use_device(x, y)
    call cublasSaxpy(n, 2.0, x, 1, y, 1)
    !$acc end host_data
    print *, x(1)
    print *, y(1)                        ! expect: stale-mapped-data
    !$acc end data
  end subroutine
end module

program main
  use stages
  call drive(start, step)
end program
