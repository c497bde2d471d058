module energies
contains
  subroutine pair(x, energy, virial, wants_virial)
    !$acc routine seq
    real :: x, energy, virial
    logical :: wants_virial
    energy = energy + x
    if (wants_virial) virial = virial + x * x
  end subroutine

  subroutine total(n, x, energy, virial)
    real :: x(n)
    !$acc parallel loop reduction(+:energy)
    do i = 1, n
      call pair(x(i), energy, virial, .false.)
    end do
    !$acc parallel loop
    do i = 1, n
      call pair(x(i), energy, virial, .false.) ! expect: data-race
    end do
  end subroutine

  subroutine traced(n, x, calls, steps, trips)
    real :: x(n)
    !$acc parallel loop
    do i = 1, n
#ifndef _OPENACC
      calls = calls + 1
#endif
#ifdef _OPENACC
      x(i) = 0
#else
      steps = steps + 1
#endif
#ifndef QUIET
      trips = trips + 1 ! expect: missing-reduction
#endif
    end do
  end subroutine
end module
