module ported
  implicit none
  logical, parameter :: debug = .false.
contains
  subroutine dump(x)
    real :: x
    print *, x
  end subroutine

  subroutine leaf(x)
    !$acc routine seq
    real :: x
#ifndef _OPENACC
    call dump(x)
#endif
    if (debug) call dump(x)
  end subroutine

  subroutine loops(n, a, x, picks, scale, shift)
    integer :: n, i, j, k, picks(n)
    real :: a(n), x(n, n), scale, shift
#ifdef _OPENACC
    !$acc kernels loop
#endif
    do i = 1, n
      a(i) = 1
    end do
    !$acc end kernels
    !$acc compare(a)
    !$acc parallel loop default(none) present(a)
    do i = 1, n
      a(i) = scale * a(i) + shift
#ifndef _OPENACC
      a(i) = picks(i)
#endif
    end do
    !$omp target teams distribute parallel do
    do j = 1, n
#if defined(_OPENACC) || defined(OFFLOAD)
      do k = 1, n
#else
      do i = 1, n
        k = picks(i)
#endif
        x(k, j) = 0
      end do
    end do
    !$acc kernels
    !$acc loop independent
    do j = 1, n
      !$acc loop independent private(i, j)
      do i = 1, n
        x(i, j) = 1
      end do
    end do
    !$acc end kernels
    !$acc parallel
    !$acc loop gang vector collapse(2)
    do j = 4, n
      do i = 1, n
        x(i, j) = 1
      end do
    end do
    j = 3
    !$acc loop gang vector
    do i = 1, n
      x(i, j) = 2
    end do
    !$acc end parallel
  end subroutine
end module
