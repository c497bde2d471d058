! Each subroutine has one offloaded region. It reads `a` and `k`, and changes `b`, `m` and `s`.
module regions
  implicit none
  integer, parameter :: n = 37, w = 5
  real(8) :: weights(3) = [0.25d0, 0.5d0, 0.25d0]
  !$acc declare copyin(weights)
  type :: pair
    real(8) :: low, high
  end type
#define ARGUMENTS real(8) :: a(n, w), b(n, w), s; integer :: k(n), m(n), i, j
contains
  subroutine split(x, parts)
    !$acc routine seq
    real(8), intent(in) :: x
    real(8), intent(out) :: parts(3)
    parts = x * weights
  end subroutine

  subroutine tally(bin)
    !$acc routine seq
    integer :: bin
    !$acc atomic update
    bin = bin + 2
  end subroutine

  real(8) function cube(x)
    !$omp declare target
    real(8), intent(in) :: x
    cube = x**3
  end function

  subroutine case_plain(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel loop
    do i = n, 2, -3
      b(i, 1) = 2 * a(i, 1) + a(i - 1, 2)
    end do
  end subroutine

  subroutine case_collapse(a, k, b, m, s)
    ARGUMENTS
    real(8) :: t
    !$acc parallel loop gang vector collapse(2) reduction(+:s)
    do j = 1, w
      do i = j, n
        t = a(i, j)**2
        b(i, j) = b(i, j) + t
        s = s + t
      end do
    end do
  end subroutine

  subroutine case_three_levels(a, k, b, m, s)
    ARGUMENTS
    integer :: l, first
    !$acc parallel
    !$acc loop gang
    do j = 1, w
      !$acc loop worker
      do l = 0, 3
        first = 9 * l
        !$acc loop vector
        do i = 1, 9
          b(first + i, j) = a(first + i, j) - l
        end do
      end do
    end do
    !$acc end parallel
  end subroutine

  subroutine case_vector_reduction(a, k, b, m, s)
    ARGUMENTS
    real(8) :: total, most
    !$acc parallel loop gang private(total, most) reduction(+:s)
    do j = 1, w
      total = j
      most = -100
      !$acc loop vector reduction(+:total) reduction(max:most)
      do i = 1, n
        total = total + a(i, j)
        most = max(most, a(i, j))
      end do
      b(1, j) = b(1, j) + total
      !$acc loop vector
      do i = 2, n
        b(i, j) = b(1, j) * most + i
      end do
      s = s + total
    end do
  end subroutine

  subroutine case_gang_array(a, k, b, m, s)
    ARGUMENTS
    real(8) :: column(n)
    !$acc parallel loop gang private(column)
    do j = 1, w
      !$acc loop vector
      do i = 1, n
        column(i) = a(i, j) * j
      end do
      if (j == 2) cycle
      !$acc loop vector
      do i = 1, n
        b(i, j) = column(n + 1 - i)
      end do
    end do
  end subroutine

  subroutine case_pivot(a, k, b, m, s)
    ARGUMENTS
    real(8) :: pivot
    !$acc parallel loop gang
    do j = 1, w
      pivot = b(1, j) + 100
      !$acc loop vector
      do i = 1, n
        b(i, j) = b(i, j) * pivot
      end do
    end do
  end subroutine

  subroutine case_routine(a, k, b, m, s)
    ARGUMENTS
    real(8) :: parts(3)
    !$acc parallel loop private(parts)
    do i = 1, n
      call split(a(i, 1), parts)
      b(i, 1:3) = parts + weights
    end do
  end subroutine

  subroutine case_firstprivate(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel loop gang firstprivate(k)
    do j = 1, w
      k(1) = j
      b(1, j) = sum(k)
    end do
  end subroutine

  subroutine case_private_record(a, k, b, m, s)
    ARGUMENTS
    type(pair) :: p
    !$acc parallel loop private(p)
    do i = 1, n
      p%low = minval(a(i, :))
      p%high = maxval(a(i, :))
      b(i, 2) = p%high - p%low
    end do
  end subroutine

  subroutine case_array_reduction(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel loop reduction(+:m)
    do i = 1, n
      m(k(i)) = m(k(i)) + i
    end do
  end subroutine

  subroutine case_kept_extreme(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel loop reduction(min:s)
    do i = 1, n
      if (a(i, 3) < s) s = a(i, 3)
    end do
  end subroutine

  subroutine case_atomics(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel loop copy(s)
    do i = 1, n
      !$acc atomic update
      s = s - a(i, 1) + 1
      !$acc atomic
      b(k(i), 1) = max(a(i, 2), b(k(i), 1))
      !$acc atomic update
      b(k(i), 2) = b(k(i), 2) / 2
      !$acc atomic write
      b(1, 3) = 7
      call tally(m(k(i)))
    end do
  end subroutine

  subroutine case_atomic_capture(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel loop
    do i = 1, n
      if (a(i, 1) < 0) cycle
      !$acc atomic capture
      m(1) = m(1) + 1
      j = m(1)
      !$acc end atomic
      b(j, 1) = j
    end do
  end subroutine

  subroutine case_atomic_compare(a, k, b, m, s)
    ARGUMENTS
    !$omp target teams distribute parallel do map(tofrom: s) private(j)
    do i = 1, n
      !$omp atomic compare
      if (s < a(i, 1)) s = a(i, 1)
      !$omp atomic compare capture
      j = m(k(i))
      if (m(k(i)) == 0) then
        m(k(i)) = 5
      end if
      !$omp end atomic
      if (j == 0) b(k(i), 1) = b(k(i), 1) + 1
    end do
  end subroutine

  subroutine case_serial(a, k, b, m, s)
    ARGUMENTS
    !$acc serial copy(s)
    do i = 1, n
      s = s / 2 + a(i, 1)
      b(i, 1) = s
    end do
    !$acc end serial
  end subroutine

  subroutine case_sequential_outside(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel num_gangs(1)
    !$acc loop seq
    do j = 2, w
      !$acc loop vector
      do i = 1, n
        b(i, j) = b(n + 1 - i, j - 1) + a(i, j)
      end do
    end do
    !$acc end parallel
  end subroutine

  subroutine case_repeated(a, k, b, m, s)
    ARGUMENTS
    !$acc parallel num_gangs(1) copy(s)
    s = 3 * s + 1
    !$acc end parallel
  end subroutine

  subroutine case_kernels_independent(a, k, b, m, s)
    ARGUMENTS
    !$acc kernels
    do j = 1, w
      do i = 1, n
        b(i, j) = a(i, j) - b(i, j)
        s = s + a(i, j)
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine case_kernels_recurrence(a, k, b, m, s)
    ARGUMENTS
    !$acc kernels
    do j = 2, w
      do i = 1, n
        b(i, j) = b(i, j - 1) + a(i, j)
      end do
    end do
    !$acc end kernels
  end subroutine

  subroutine case_kernels_scatter(a, k, b, m, s)
    ARGUMENTS
    !$acc kernels loop
    do i = 1, n
      m(k(i)) = i
    end do
  end subroutine

  subroutine case_kernels_array(a, k, b, m, s)
    ARGUMENTS
    !$acc kernels
    if (k(1) > 0) b(2:n:2, :) = abs(a(1:n - 1:2, :)) + a(1, 1) * b(2:n:2, :)
    !$acc end kernels
  end subroutine

  subroutine case_kernels_overlap(a, k, b, m, s)
    ARGUMENTS
    !$acc kernels
    b(2:, 1) = b(:n - 1, 1) + b(2, 1)
    !$acc end kernels
  end subroutine

  subroutine case_kernels_scalar(a, k, b, m, s)
    ARGUMENTS
    !$acc kernels
    s = sum(a(:, 2))
    !$acc end kernels
  end subroutine

  subroutine case_teams(a, k, b, m, s)
    ARGUMENTS
    real(8) :: t
    !$omp target teams distribute parallel do collapse(2) private(t) reduction(max:s)
    do j = 1, w
      do i = 1, n
        t = cube(a(i, j))
        b(i, j) = t
        s = max(s, t)
      end do
    end do
  end subroutine

  subroutine case_teams_apart(a, k, b, m, s)
    ARGUMENTS
    real(8) :: total
    !$omp target map(s)
    !$omp teams num_teams(4) reduction(+:s)
    !$omp distribute private(total)
    do j = 1, w
      total = 0
      !$omp parallel do reduction(+:total)
      do i = 1, n
        total = total + a(i, j) * k(i)
      end do
      m(j) = int(total)
      s = s + total
    end do
    !$omp end teams
    !$omp end target
  end subroutine

  subroutine case_teams_loop(a, k, b, m, s)
    ARGUMENTS
    real(8) :: total
    !$omp target teams loop
    do i = 1, n
      total = 0
      !$omp loop reduction(+:total)
      do j = 1, w
        total = total + a(i, j)
      end do
      b(i, 1) = total
    end do
  end subroutine

  subroutine case_two_loops(a, k, b, m, s)
    ARGUMENTS
    !$omp target map(s)
    s = 0
    !$omp parallel do reduction(+:s)
    do i = 1, n
      s = s + a(i, 1)
    end do
    !$omp parallel do
    do i = 1, n
      b(i, 1) = a(i, 1) - s
    end do
    !$omp end target
  end subroutine

  subroutine case_count_in_gang(a, k, b, m, s)
    ARGUMENTS
    integer :: found
    !$acc parallel loop gang
    do j = 1, w
      found = 0
      !$acc loop vector
      do i = 1, n
        !$acc atomic update
        found = found + k(i) * j
      end do
      m(j) = found
    end do
  end subroutine

  subroutine case_lastprivate(a, k, b, m, s)
    ARGUMENTS
    !$omp target teams distribute parallel do lastprivate(s)
    do i = 1, n
      s = a(i, 4) + 1
      b(i, 4) = s
    end do
  end subroutine

  subroutine case_critical(a, k, b, m, s)
    ARGUMENTS
    !$omp target parallel do map(s)
    do i = 1, n
      !$omp critical
      s = s + a(i, 1)
      !$omp end critical
    end do
  end subroutine

  subroutine case_concurrent(a, k, b, m, s)
    ARGUMENTS
    do concurrent (i = 1:n, j = 1:w, k(i) /= j)
      block
        real(8) :: row(w)
        row = a(i, :)
        b(i, j) = sum(row(:j))
      end block
    end do
  end subroutine
end module
