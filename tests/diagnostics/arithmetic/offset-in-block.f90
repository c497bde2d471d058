subroutine offsets(first, n)
  integer(8) :: first(100000)
  integer :: i, n
  do i = 1, 100000
    block
      integer(8) :: at
      at = (i - 1) * 65536 + 1 ! expect: warning
      if (i < n) at = (i - 1) * 65536
      first(i) = at
    end block
  end do
end subroutine
