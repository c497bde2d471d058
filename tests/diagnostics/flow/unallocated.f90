subroutine wrong(n)
  implicit none
  integer :: n
  real, allocatable :: a(:), b(:), c(:)
  a(1:n) = 0.0  ! expect: unallocated-array
  b = 0.0  ! expect: unallocated-array
  allocate(c(n))
  c = 1.0
  deallocate(c)
  print *, c(1)  ! expect: unallocated-array
end subroutine

subroutine right(n, flag)
  implicit none
  integer :: n
  logical :: flag
  real, allocatable :: a(:), b(:), c(:), d(:), e(:), grown(:)
  character(:), allocatable :: text
  if (flag) allocate(a(n))
  if (flag) a = 0.0
  b = [1.0, 2.0]
  call move_alloc(b, c)
  if (allocated(d)) d(1) = c(1)
  call may_not_use(e)
  allocate(grown(0))
  grown = [grown, 1.0]
  allocate(character(0) :: text)
  text = text // 'more'
end subroutine
