! args: --acc --mp
subroutine conditional(x)
  implicit none
  real :: x
  !$ x = threads           ! expect: undeclared-name
  !@acc x = gangs          ! expect: undeclared-name
#if _OPENACC >= 201711 && _OPENMP >= 202011
  x = both                 ! expect: undeclared-name
#endif
  !$acc this is no comment ! expect: unknown-directive
end subroutine
