module timers
#ifdef USE_CUDA
  use cudafor
#endif
end module

module devices
#ifdef USE_TIMERS
  use timers
#endif
  implicit none
contains
#ifdef ON_DEVICE
  subroutine choose(rank)
    integer :: rank
    print *, rank
  end subroutine
  subroutine release()
  end subroutine
#else
  subroutine choose()
  end subroutine
  subroutine release()
  end subroutine
#endif

  subroutine start(status)
    integer :: status
    call choose(1)
    call release(1) ! expect: error
    !@cuf status = cudaDeviceSynchronize()
    !@cuf status = synchronize() ! expect: error
  end subroutine
end module
