#include "../harness.F90"

module sample
  use harness
  implicit none
contains
  KERNEL subroutine run(x, k, out)
    real(8) :: x(8), out(0:1023)
    integer :: k(8)
    integer :: i, j, n
    real(8) :: s, square, t
    square(t) = t * t + n

    n = 0
    outer: do i = 1, k(4)
      do j = i, 1, k(2)
        if (j == 5) cycle outer
        if (i == 7) exit outer
        n = n + j
      end do
      P(j)
    end do outer
    P(i); P(n)
    do i = k(1), k(2)
    end do
    P(i)
    s = 1
    do while (s < 100)
      s = s * k(1)
      if (s > 20) cycle
      P(s)
    end do
    do
      n = n / 2
      if (n < 2) exit
    end do
    P(n); P(square(x(1)))

    do i = 1, 8
      select case (k(i))
      case default
        P(-1)
      case (:-1, 7)
        P(1)
      case (3:4)
        P(2)
      end select
      if (x(i) < 0) then
        P(10)
      else if (x(i) < 1) then
        P(20)
      else
        P(30)
      end if
      if (k(i) > 0 .and. x(max(1, k(i))) > 0) P(i)
    end do

    do 20 i = 1, 3
      do 20 j = 1, 3
        if (k(i + j) - 3) 20, 10, 15
        10 P(100)
        15 go to (16, 20), j
        P(200)
        16 P(300)
    20 continue
    i = 0
    30 i = i + 1
    if (i < k(1)) goto 30
    P(i)

    named: block
      real(8) :: local(k(1))
      local = x(:3)
      associate (head => local(:2), total => sum(local), first => k(1))
        head = head(2:1:-1) + total
        first = first + 1
      end associate
      ALL(local)
      if (k(1) == 4) exit named
      P(-1)
    end block named
    do concurrent (i = 1:2, j = 1:3, i <= j)
      x(2 * j + i) = i - j
    end do
    ALL(x)
    if (k(1) > 0) return
    P(-1)
  end subroutine
end module
