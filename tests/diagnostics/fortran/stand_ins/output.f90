subroutine output(id)
  use netcdf, only: nf90_put_att, nf90_open
  use grid, only: m ! expect: error
  integer :: id
  id = nf90_put_att(id, 1.5)
end subroutine
