module geometry
  implicit none
contains
  subroutine offset(x, d)
    !$acc routine seq
    real, intent(in) :: x(3)
    real, intent(out) :: d(3)
    d = x - 1
  end subroutine

  subroutine arrays(n, x, r, a)
    integer :: n, i, j
    real :: x(3, n), r(n), a(3, n), d(3), t
    !$acc parallel loop
    do i = 1, n
      d(1:3) = x(:, i) - 1
      r(i) = sum(d**2) ! expect: missing-private
    end do
    !$acc parallel loop
    do i = 1, n
      call offset(x(:, i), d)
      r(i) = d(1) ! expect: missing-private
    end do
    ! The gang's copy is shared by its lanes.
    !$acc parallel private(d)
    !$acc loop gang vector
    do i = 1, n
      do j = 1, 3
        d(j) = x(j, i)
      end do
      r(i) = d(2) ! expect: missing-private
    end do
    !$acc end parallel
    !$acc parallel loop private(d)
    do i = 1, n
      t = x(1, i)
      d = x(:, i) * t
      r(i) = sum(d)
    end do
    !$acc parallel loop gang private(d)
    do i = 1, n
      !$acc loop vector
      do j = 1, 3
        d(j) = x(j, i)
      end do
      !$acc loop vector
      do j = 1, 3
        a(j, i) = d(4 - j)
      end do
    end do
    !$acc parallel loop
    do i = 1, n
      if (i == 1) then
        d(1) = x(1, i)
        r(i) = d(1)
      end if
    end do
    do concurrent (i = 1:n)
      d = x(:, i)
      r(i) = d(1) ! expect: missing-private
    end do
    do concurrent (i = 1:n) local(d)
      d = x(:, i)
      r(i) = d(1)
    end do
  end subroutine

  subroutine scalars(n, x)
    integer :: n, i
    real :: x(n), t
    !$omp target teams distribute parallel do
    do i = 1, n
      t = 2 * x(i)
      x(i) = t ! expect: missing-private
    end do
    !$omp target teams distribute parallel do private(t)
    do i = 1, n
      t = 2 * x(i)
      x(i) = t
    end do
    !$omp target teams loop
    do i = 1, n
      t = 2 * x(i)
      x(i) = t
    end do
    !$acc parallel loop create(t)
    do i = 1, n
      t = 2 * x(i)
      x(i) = t ! expect: missing-private
    end do
  end subroutine
end module
