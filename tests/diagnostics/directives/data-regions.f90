module fields
  real :: mapped(9), forgotten(9)
contains
  subroutine host_reads(a)
    real :: a(9)
    !$acc data copy(a)
    !$acc kernels
    a = 2 * a
    !$acc end kernels
    print *, a(1)                              ! expect: stale-mapped-data
    !$acc update self(a)
    print *, a(1)
    !$acc end data
    print *, a(1)
  end subroutine

  subroutine device_reads(a, b)
    real :: a(9), b(9)
    !$omp target data map(tofrom: a, b)
    a(1) = 0
    b(1) = 0
    !$omp target update to(b)
    !$omp target teams loop
    do i = 1, 9
      b(i) = b(i) + a(i)                       ! expect: stale-mapped-data
    end do
    !$omp end target data
  end subroutine

  subroutine wrong_directions(x, y, z)
    real, intent(in) :: x(9)
    real, intent(out) :: y(9), z(9)
    real :: work(9)
    !$acc parallel loop copyout(x, z) create(work) copyin(y)  ! expect: stale-mapped-data
    do i = 1, 9
      work(i) = x(i)                           ! expect: stale-mapped-data
      y(i) = work(i)
      z(i) = work(i)
    end do
  end subroutine

  subroutine queued(a, b)
    real :: a(9), b(9)
    total = 0
    !$acc update self(a) async(1)
    !$acc update self(b) async(2)
    !$acc wait(1)
    print *, a(1)
    print *, b(1)                              ! expect: missing-wait
    !$acc parallel loop reduction(+: total) async
    do i = 1, 9
      total = total + a(i)
    end do
    print *, total                             ! expect: missing-wait
  end subroutine

  subroutine callee_may_update(a, on_device)
    real :: a(9)
    logical :: on_device
    !$acc kernels present(a)
    a = 1
    !$acc end kernels
    call fetch(a)
    print *, a(1)
    if (on_device) then
      !$acc kernels present(a)
      a = 2
      !$acc end kernels
    end if
    if (.not. on_device) print *, a(1)
  end subroutine

  subroutine absent()
    real :: work(9)
    !$acc kernels present(work)                ! expect: never-present
    work = 0
    !$acc end kernels
    !$acc kernels present(mapped, forgotten)   ! expect: never-present
    forgotten = mapped
    !$acc end kernels
  end subroutine
end module

program main
  use fields
  mapped = 1
  !$acc enter data copyin(mapped)
  call absent()
end program
