module tables
  real :: weights(4), scratch(4)
  !$acc declare copyin(weights)
  !$acc declare copyout(scratch)                 ! expect: bad-clause
  !$acc declare create(weights)                  ! expect: bad-clause
end module

subroutine clauses(a, b, p, n)
  implicit none
  integer :: n, i
  real :: a(n), b(*), total
  real, pointer :: p(:)
  logical :: found
  !$acc kernels private(total)                   ! expect: bad-clause
  !$acc end kernels
  !$acc parallel async(1) async(2)               ! expect: bad-clause
  !$acc end parallel
  !$acc parallel async(1) device_type(nvidia) async(2) num_gangs(2, 2)
  !$acc end parallel
  !$acc parallel device_type(nvidia) copy(a)     ! expect: bad-clause
  !$acc end parallel
  !$acc parallel reduction(+: found)             ! expect: bad-clause
  !$acc end parallel
  !$acc parallel reduction(total)                ! expect: bad-clause
  !$acc end parallel
  !$acc parallel reduction(.or.: found) private(total) firstprivate(total)  ! expect: bad-clause
  !$acc end parallel
  !$acc serial private(b)                        ! expect: bad-clause
  !$acc end serial
  !$acc serial default(nome)                     ! expect: bad-clause
  !$acc end serial
  !$acc parallel loop gang seq                   ! expect: bad-clause
  do i = 1, n
  end do
  !$acc parallel loop collapse(n)                ! expect: bad-clause
  do i = 1, n
  end do
  !$acc enter data async                         ! expect: bad-clause
  !$acc enter data attach(a)                     ! expect: bad-clause
  !$acc enter data attach(p) copyin(readonly: b(1:n)) wait(devnum: 0: queues: 1, 2)
  !$acc exit data delete(a,)                     ! expect: bad-clause
  !$acc wait(total)                              ! expect: type-mismatch
end subroutine
