module solver
  real :: field(9), halo(9)
contains
  subroutine advance()
    !$acc kernels present(field)
    field = 2 * field
    !$acc end kernels
  end subroutine

  subroutine fetch()
    !$acc update self(field)
  end subroutine

  subroutine output()
    print *, field
  end subroutine

  subroutine reset(a)
    real :: a(9)
    a = 0
  end subroutine

  subroutine pack_halo()
    !$acc update self(halo) async(2)
  end subroutine

  subroutine send_halo()
    !$acc wait(1)
    print *, halo
  end subroutine

  subroutine send_halo_later()
    !$acc wait(2)
    print *, halo
  end subroutine

  subroutine forgets_to_fetch(step)
    integer :: step
    call advance()
    if (step > 9) call output()                ! expect: stale-mapped-data
  end subroutine

  subroutine forgets_to_send()
    call reset(field)
    call advance()                             ! expect: stale-mapped-data
  end subroutine

  subroutine waits_for_another_queue()
    call pack_halo()
    call send_halo()                           ! expect: missing-wait
  end subroutine

  subroutine correct(use_gpu, mode)
    logical :: use_gpu
    call reset(field)
    !$acc update device(field)
    call advance()
    if (.not. use_gpu) call output()
    call fetch()
    call output()
    if (mode == 1) call advance()
    if (mode == 2) call output()
    call out_of_sight()
    call output()
    call pack_halo()
    call send_halo_later()
  end subroutine
end module

program main
  use solver
  !$acc enter data create(field, halo)
  call forgets_to_send()
end program
