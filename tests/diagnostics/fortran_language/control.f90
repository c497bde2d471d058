subroutine jumps(n)
  integer :: n, i
  go to 10
  go to 99  ! expect: bad-label
  go to 20  ! expect: bad-label
  go to 30  ! expect: bad-label
10 write(*, 20) n
  write(*, 10) n  ! expect: bad-label
20 format(i4)
  block
30  continue
  end block
10 continue  ! expect: bad-label
  exit  ! expect: misplaced-jump
  rows: do i = 1, n
    checks: if (i > 2) then
      exit checks
      cycle checks  ! expect: misplaced-jump
      cycle rows
    end if checks
  end do rows
  rows: do i = 1, n  ! expect: duplicate-declaration
  end do rows
  columns: do i = 1, n
  end do  ! expect: end-name-mismatch
  do concurrent (i = 1:n)
    if (i == 2) cycle
    if (i == 3) exit  ! expect: misplaced-jump
    sync all  ! expect: misplaced-image-control
  end do
  sync all
  sync images ('all')  ! expect: statement-operand
  stop 1.5  ! expect: statement-operand
  stop 'done'
end subroutine

subroutine loops_and_cases(a, b, x, n)
  real :: a(4), b(5), x
  integer :: n, i, j
  do i = 1, shape(a)  ! expect: statement-operand
  end do
  do i = 1, 4, 0  ! expect: bad-loop
  end do
  do concurrent (i = 1:4, j = 1:i)  ! expect: bad-loop
  end do
  do concurrent (i = 1:4, j = 1:4, j <= i) reduce(+:x)
  end do
  do concurrent (i = 1:4) default(none) shared(a)
    a(i) = x  ! expect: bad-loop
  end do
  where (x > 0) a = 0  ! expect: bad-mask
  where (a > 0) b = 0  ! expect: bad-mask
  where (a > 0) a = b(2:)
  select case (x)  ! expect: bad-select
  end select
  select case (n)
  case (:0, 9)
  case (1:5)
  case (5:8)  ! expect: bad-select
  case (i)  ! expect: bad-select
  case ('a')  ! expect: bad-select
  case (10:)
  end select
end subroutine
