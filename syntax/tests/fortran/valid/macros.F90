#define KIND_OF(x) kind(x)
#define JOIN(a, b) a ## _ ## b
#define CHECK(...) if (0 /= (__VA_ARGS__)) stop #__VA_ARGS__
#ifdef _CUDA
#  define ON_DEVICE , device
#else
#  define ON_DEVICE
#endif
/* A header's
   comment. */
subroutine JOIN(copy, in)(a &
#ifdef _CUDA
    , stream &
#endif
    )
  real(KIND_OF(1d0)) ON_DEVICE :: a(:)
  CHECK(cudaMemcpy(a, & ! why
      b, __LINE__))
#if 0
  this is not Fortran
#endif
end subroutine
