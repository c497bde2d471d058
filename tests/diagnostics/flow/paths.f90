! Reads that one path leaves unset, beside those that only seem to have such a path.
module paths
  use iso_c_binding
  implicit none
  logical :: verbose
  type point
    real :: x, y
  end type
  type counter
    integer :: n = 0
  end type
contains
  subroutine first_test_reads_nothing(level, out)
    integer, optional :: level
    integer :: out, chosen
    if (present(level)) chosen = level
    out = chosen ! expect: unset-value
  end subroutine

  subroutine test_of_data(a, b, n)
    integer :: n, i
    real :: a(n), b(n), limiter
    do i = 1, n
      if (a(i) > 0.0) limiter = a(i)
      b(i) = limiter ! expect: unset-value
    end do
  end subroutine

  subroutine updated_on_the_way(rank, out)
    integer :: rank, out, last
    if (rank < 4) last = 2 * rank
    if (mod(out, 2) == 0) last = last + 1 ! expect: unset-value
    out = last
  end subroutine

  subroutine past_checks_of_the_input(is_left, m, n, lda)
    logical :: is_left
    integer :: m, n, lda, rows, info
    if (is_left) rows = m
    info = 0
    if (n < 0) then
      info = 1
    else if (lda < rows) then ! expect: unset-value
      info = 2
    end if
    if (info /= 0) call report_error(info)
  end subroutine

  subroutine set_together(tau, m, out)
    real :: tau
    integer :: m, out, rows, columns
    columns = 0
    if (tau /= 0.0) then
      rows = m
      columns = m
    end if
    if (columns == 0) return
    out = rows ! expect: hint
  end subroutine

  subroutine read_in_both_arms(advance, to_file)
    logical, optional :: advance
    logical :: to_file, breaks
    if (present(advance)) breaks = advance
    if (to_file) then
      write (9, *) breaks ! expect: unset-value
    else
      print *, breaks
    end if
  end subroutine

  subroutine first_operands(room, n, is_blocked)
    integer :: room, n, least, size
    logical :: is_blocked
    if (room < 10) least = 2
    if (n >= least .and. n < 64) n = 0 ! expect: unset-value
    if (is_blocked) size = 8
    if (n > size .and. is_blocked) n = 0
  end subroutine

  subroutine set_for_the_other_triangle(a, n, is_upper)
    logical :: is_upper
    integer :: n, i, k, at
    real :: a(*)
    do k = 1, n
      if (is_upper) then
        do i = 1, k - 1
          a(at) = 0 ! expect: unset-value
          at = at + 1
        end do
      else
        at = k
        a(at) = 1
      end if
    end do
  end subroutine

  subroutine record_holder(a, b, n)
    integer :: n, i, at, b(n)
    real :: a(n), best
    best = -huge(best)
    do i = 1, n
      if (a(i) > best) then
        best = a(i)
        at = i
      end if
      b(i) = at ! expect: hint
    end do
  end subroutine

  subroutine arithmetic_if(a, n)
    integer :: n, i
    real :: a(n), last
    do i = 1, n
      if (i - 1) 10, 10, 20
10    last = a(i)
      go to 30
20    last = 0.5 * (a(i) + last)
30    a(i) = last
    end do
  end subroutine

  subroutine noted_error(word, out)
    character(*) :: word
    logical :: out, is_on
    integer :: status
    status = 0
    select case (word)
    case ('on')
      is_on = .true.
    case default
      status = 9
    end select
    if (status /= 0) call give_up()
    out = is_on ! expect: hint
  end subroutine

  subroutine changed_since_its_test(info, room, work)
    integer :: info, room, best
    real :: work
    if (info == 0 .and. room >= 1) best = 4 * room
    if (room < 1) info = -1
    if (info /= 0) return
    work = best ! expect: hint
  end subroutine

  subroutine one_thread(out)
    use omp_lib
    integer :: out, threads
    !$omp parallel
    if (omp_get_thread_num() == 0) threads = omp_get_num_threads()
    !$omp end parallel
    out = threads ! expect: hint
  end subroutine

  subroutine ends_the_program(n, out)
    integer :: n, out, half
    if (n > 0) then
      half = n / 2
    else
      out = 0
      call exit(1)
    end if
    out = half
  end subroutine

  subroutine show(n)
    integer, intent(in) :: n
    print *, n
  end subroutine

  subroutine passed_on_one_path(rank)
    integer :: rank, next
    if (rank == 3) next = 0
    call show(next) ! expect: unset-value
  end subroutine

  subroutine structures(out)
    real :: out
    type(point) :: p, q
    type(counter) :: c
    q%x = 1.0
    out = q%x + c%n
    out = out + p%x ! expect: unset-value
  end subroutine

  subroutine fetch(sizes)
    integer, intent(in), target :: sizes(2)
    call fill_in_c(c_loc(sizes))
  end subroutine

  subroutine filled_through_its_address()
    integer :: sizes(2)
    call fetch(sizes)
    print *, sizes
  end subroutine

  real function positive_part(x)
    real :: x
    if (x > 0.0) positive_part = x
  end function ! expect: unset-value

  function square(x) result(y)
    real :: x, y, z
    z = x * x
  end function ! expect: unset-value

  real function weight(number)
    integer :: number
    if (number < 1 .or. number > 109) then
      call fatal('no such element')
    else
      weight = 2.0 * number
    end if
  end function

  integer function free_unit()
    logical :: is_open
    integer :: unit
    do unit = 10, 99
      inquire (unit, opened=is_open)
      if (is_open) cycle
      free_unit = unit
      return
    end do
  end function ! expect: hint

  real function root(x, status)
    real :: x
    integer :: status
    status = merge(1, 0, x < 0.0)
    if (status /= 0) return ! expect: hint
    root = sqrt(x)
  end function
end module
