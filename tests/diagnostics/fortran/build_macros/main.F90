! Names that the Makefile's macros supply are hints. Other names are still errors.
program main
  use state, only: grid, device_id  ! expect: hint
#ifdef WITH_GPU
  use omp_lib
#endif
  implicit none
  type(grid) :: g
  print *, RADIUS  ! expect: hint
  print *, g%stream  ! expect: hint
  print *, omp_get_wtime()  ! expect: hint
  print *, nnx  ! expect: hint
  print *, _NX  ! expect: hint
  print *, DIAMETER  ! expect: error
  print *, g%steam  ! expect: error
end program

subroutine implicitly_typed
  print *, adjustl(RADIUS)  ! expect: hint
end subroutine
