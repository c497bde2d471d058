module fields
  implicit none
  real, allocatable :: walls(:), sent(:), work(:), shown(:), weights(:), given(:)
contains
  subroutine start()
    allocate(walls(9), sent(9), work(9), shown(9), weights(9), given(9))
    walls = 1; weights = 2; sent = 0
    !$acc enter data create(walls)       ! expect: stale-mapped-data
    !$acc enter data copyin(sent)        ! expect: stale-mapped-data
    !$acc enter data create(work, shown, weights, given)
    !$acc update device(weights)
    call fill(given)
  end subroutine

  subroutine step()
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, 9
      work(i) = walls(i) * weights(i) + given(i)
      sent(i) = work(i)
      shown(i) = work(i)
    end do
  end subroutine

  subroutine show()
    !$acc update self(shown)
    print *, sent, shown, size(work)
  end subroutine
end module

program main
  use fields
  call drive(start, step, show)
end program
