program runtimes
  use omp_lib
  use openacc
  implicit none
  integer(omp_lock_kind) :: lock
  integer(acc_device_kind) :: kind
  real :: a(10)
  a = 0
  call omp_init_lock(lock)
  call omp_set_num_threads(2_8)
  call omp_set_num_threads()  ! expect: argument-count
  print *, omp_get_thread_num(), omp_get_wtime(), omp_in_parallel(), kmp_get_blocktime()
  print *, omp_get_num_thread()  ! expect: misspelt-name
  kind = acc_get_device_type()
  call acc_set_device_num(0, kind)
  call acc_init(acc_device_nvida)  ! expect: misspelt-name
  call acc_copyin(a)
  call acc_copyin(a(1), 40)
  call acc_present_dump()
end program
