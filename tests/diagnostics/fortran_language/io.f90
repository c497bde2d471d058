subroutine transfers(path, x)
  implicit none
  character(*) :: path
  real :: x
  integer :: unit
  type :: list
    real, allocatable :: values(:)
  end type
  type(list) :: items
  open(newunit=unit, file=path, status='Old', access='append')
  open(10, name=path)
  open(10, file=path, status='append')  ! expect: io-specifier
  open(10, flie=path)  ! expect: io-specifier
  open(file=path)  ! expect: io-specifier
  write(*, '(f8.3, 1x, "a)", $)', advance='no') x
  write(*, *, advance='no') x  ! expect: io-specifier
  write(x, *) unit  ! expect: io-specifier
  write(path) x  ! expect: io-specifier
  read(unit, *, iostat=x) x  ! expect: io-specifier
  write(*, '(a, f8.3') 'time', x  ! expect: bad-format
  write(*, '(value, f8.3)') x  ! expect: bad-format
  print *, items  ! expect: io-item
  print *, items%values
  10 format(i5, 2(f8.3, 1x), 3hend)
20 format(i5, f8.)  ! expect: bad-format
  close(unit)
end subroutine
