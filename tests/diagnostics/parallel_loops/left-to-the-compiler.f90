module ledger
  implicit none
  real, pointer :: table(:, :)
  integer :: order
  !$acc declare create(order)
contains
  subroutine fill(k, t)
    !$acc routine
    integer :: k
    real :: t(2, *)
    t(1, k) = k + order
  end subroutine

  subroutine tally(x, total, is_wanted)
    !$acc routine
    real :: x, total
    logical :: is_wanted
    if (is_wanted) total = total + x
  end subroutine

  subroutine sums(n, x, a, b, c, kept)
    integer :: n, i
    real :: x(n), a, b, c, kept
    ! One finding stands for all that a loop leaves out.
    !$acc parallel loop
    do i = 1, n
      a = a + x(i) ! expect: missing-reduction
      b = max(b, x(i))
      c = c + x(i)**2
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      a = 2 * x(i)
      b = a + 1 ! expect: missing-private
      c = b * a
      x(i) = c
    end do
  end subroutine

  subroutine no_races(n, m, x, y, total, is_wanted)
    integer :: n, m, i, j, k
    real :: x(n, m), y(*), total, last
    logical :: is_wanted
    !$acc parallel loop
    do i = 1, n
      do j = 1, m
        if (j > 1) y(i) = y(i) + x(i, j) - last
        last = x(i, j)
      end do
    end do
    !$acc parallel loop present(table)
    do k = 1, n
      call fill(k, table)
    end do
    !$acc parallel loop copy(total)
    do i = 1, n
      call tally(x(i, 1), total, is_wanted)
      y(n + 1 - i + i * m) = 0
      y(n + 1 - i + i * m) = y(i * m + n + 1 - i) + 1
    end do
    ! Right if `m` is at most 2.
    !$acc parallel loop collapse(3)
    do i = 1, n
      do k = 1, m
        do j = 1, 3
          y((i - 1) * 6 + (k - 1) * 3 + j) = x(i, k) + j
        end do
      end do
    end do
  end subroutine

  subroutine races(n, m, x, y)
    integer :: n, m, i, j
    real :: x(n, m), y(*)
    !$acc parallel loop collapse(2)
    do i = 1, n
      do j = 1, m
        y(i + j) = x(i, j) ! expect: data-race
      end do
    end do
  end subroutine
end module
