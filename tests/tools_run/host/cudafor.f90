! Enough of CUDA Fortran for gfortran to run a kernel: OpenMP threads stand for a block's threads.
module cudafor
  use omp_lib
  implicit none
  type :: dim3
    integer :: x, y, z
  end type
  type(dim3) :: threadIdx, blockIdx, blockDim, gridDim
  !$omp threadprivate(threadIdx)
  integer, private :: exchanged(0:1023)
contains
  type(dim3) function coordinates(number, extents)
    integer :: number
    type(dim3) :: extents
    coordinates = dim3(mod(number, extents%x) + 1, mod(number / extents%x, extents%y) + 1, &
      number / extents%x / extents%y + 1)
  end function

  subroutine syncthreads()
    !$omp barrier
  end subroutine

  integer function atomicAdd(place, value)
    integer :: place, value
    !$omp critical
    atomicAdd = place
    place = place + value
    !$omp end critical
  end function

  integer function atomicMax(place, value)
    integer :: place, value
    !$omp critical
    atomicMax = place
    place = max(place, value)
    !$omp end critical
  end function

  integer function shfl_xor(value, lanes)
    integer :: value, lanes
    exchanged(omp_get_thread_num()) = value
    !$omp barrier
    shfl_xor = exchanged(ieor(omp_get_thread_num(), lanes))
    !$omp barrier
  end function
end module
