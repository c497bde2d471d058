subroutine on_all_paths(a, n, r)
  implicit none
  integer :: n, i, k
  real :: a(n), total, biggest, scale, table(3)
  real, intent(out) :: r
  do i = 1, n
    total = total + a(i)  ! expect: unset-value
    if (a(i) > biggest) biggest = a(i)  ! expect: unset-value
  end do
  a(k) = total  ! expect: unset-value
  a(1) = table(2)  ! expect: unset-value
  r = r + 1.0  ! expect: unset-value
  call takes_input(scale)  ! expect: unset-value
end subroutine

subroutine takes_input(x)
  real :: x
  print *, x
end subroutine

subroutine gives_output(x)
  real :: x
  x = 1.0
end subroutine

subroutine on_one_path(a, n, flag)
  implicit none
  integer :: n, i
  logical :: flag
  real :: a(n), x, y, z, previous
  if (flag) x = 1.0
  a(1) = x  ! expect: unset-value
  if (n > 2) then
    y = 1.0
  else
    a(2) = 0.0
  end if
  if (n <= 2) a(3) = y  ! expect: unset-value
  do i = 1, n
    a(i) = a(i) - previous  ! expect: unset-value
    previous = a(i)
  end do
  if (n == 1) then
    z = 1.0
  else if (n == 2) then
    z = 2.0
  end if
  a(4) = z  ! expect: hint
end subroutine

subroutine paths_that_are_never_taken(a, n, flag)
  implicit none
  integer :: n, i, j, found, count, seen(10)
  logical :: flag, has_w
  real :: a(n), x, y, z, w, previous, v
  if (flag) x = 1.0
  if (flag .and. n > 1) a(1) = x
  if (n < 1) then
    call report_error('no elements')
  else
    y = 1.0
  end if
  a(2) = y
  do i = 1, n
    if (i > 1) a(i) = previous
    previous = a(i)
    if (a(i) == 0.0) found = i
  end do
  a(found) = 1.0  ! expect: hint
  select case (n)
  case (1)
    z = 1.0
  case default
    stop
  end select
  a(3) = z
  has_w = .false.
  if (a(1) > 0.0) then
    w = 1.0
    has_w = .true.
  end if
  if (has_w) a(4) = w  ! expect: hint
  count = 0
  do i = 1, 10
    do j = 1, count
      if (seen(j) == i) return
    end do
    count = count + 1
    seen(count) = i
  end do
  goto 20
10 a(5) = v
  return
20 v = 1.0
  goto 10
end subroutine

subroutine what_counts_as_setting(a)
  implicit none
  real :: a(9), given, typed, shared, kept, listed, off, inner, output, conditional
  character(8) :: text
  integer :: status
  common /state/ shared
  save kept
  data listed /1.0/
  call unknown(given)
  call gives_output(output)
  read (*, *, iostat=status) typed
  write (text, '(i8)') status
#ifdef OTHER_BUILD
  off = 1.0
#endif
  !$ conditional = 1.0
  call set_inner()
  a = [given, typed, shared, kept, listed, off, inner, output, conditional]
  print *, text, kind(a), huge(status)
contains
  subroutine set_inner()
    inner = 1.0
  end subroutine
end subroutine

recursive subroutine ping(x, n)
  real :: x, y
  integer :: n
  if (n > 0) call pong(y, n - 1)
  x = 1.0
end subroutine

recursive subroutine pong(x, n)
  real :: x, y
  integer :: n
  call ping(y, n)
  x = y
end subroutine
