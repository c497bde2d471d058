subroutine allocations(n, rest, maybe)
  implicit none
  integer :: n, status
  real :: rest(2, *), fixed(4), code
  real, optional :: maybe
  real, allocatable :: a(:, :), b(:, :)
  real, pointer :: p(:)
  character(:), allocatable :: text
  allocate(a(n, 0:n), p(n), stat=status)
  allocate(b, mold=a)
  allocate(character(n) :: text)
  allocate(a)  ! expect: bad-allocation
  allocate(fixed(n))  ! expect: bad-allocation
  allocate(text)  ! expect: bad-allocation
  allocate(p, source=a)  ! expect: bad-allocation
  allocate(p(n), source=0)  ! expect: bad-allocation
  allocate(p(n), stat=code)  ! expect: bad-allocation
  deallocate(fixed)  ! expect: bad-allocation
  nullify(a)  ! expect: bad-allocation
  nullify(p)
  print *, allocated(a), associated(p), present(maybe), size(rest, 1)
  print *, allocated(p)
  print *, allocated(fixed)  ! expect: intrinsic-requirement
  print *, associated(a)  ! expect: intrinsic-requirement
  print *, present(n)  ! expect: intrinsic-requirement
  print *, size(rest)  ! expect: intrinsic-requirement
  call move_alloc(a, b)
end subroutine
