! An internal procedure shares the variables that only its inactive lines name.
subroutine outer(n)
  real, allocatable :: work(:), other(:)
  call prepare()
  work(1) = n
  other(1) = n ! expect: unallocated-array
contains
  subroutine prepare()
    n = 1
#ifdef WITH_WORK
    allocate(work(n))
#endif
  end subroutine
end subroutine
