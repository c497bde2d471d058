module columns
  implicit none
contains
  function slope(a) result(d)
    real :: a(99), d(98)
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, 98
      d(i) = a(i+1) - a(i)
    end do
  end function

  ! nvfortran has the function write its result straight into the target.
  subroutine shear(a, s)
    real :: a(99), s(98), d(98), e(98)
    integer :: i
    !$acc enter data create(d, e)
    d = slope(a)
    e = cshift(s, 1)
    !$acc parallel loop default(present)
    do i = 1, 98
      s(i) = d(i)
      s(i) = s(i) + e(i)                 ! expect: stale-mapped-data
    end do
    !$acc exit data delete(d, e)
  end subroutine

  subroutine queued(a)
    real :: a(99)
    !$acc data pcopy(a)
    !$acc kernels async(1)
    a = 0
    !$acc end kernels
    !$acc end data
  end subroutine

  subroutine save_to(file, a, b)
    use netcdf
    integer :: file, id, status
    real :: a(99), b(99)
    !$acc kernels present(a, b)
    a = 1
    b = 2
    !$acc end kernels
    !$acc update self(b)
    status = nf90_inq_varid(file, 'a', id)
    status = nf90_put_var(file, id, a)   ! expect: stale-mapped-data
    status = nf90_put_var(file, id, b)
  end subroutine
end module
