subroutine atomics(count, k)
  integer :: count(9), k, old
  !$acc serial copy(count)
  !$acc atomic
  count(k + 1) = max(count(k + 1), k)
  !$acc atomic update
  count(k) = count(1) + 1      ! expect: bad-atomic
  !$acc atomic write
  count = 0                    ! expect: bad-atomic
  !$acc atomic capture
  old = count(k)
  count(k) = count(k) + 1
  !$acc end atomic
  !$acc atomic capture         ! expect: bad-atomic
  old = count(1)
  count(k) = count(k) + 1
  !$acc end atomic
  !$acc end serial
end subroutine
