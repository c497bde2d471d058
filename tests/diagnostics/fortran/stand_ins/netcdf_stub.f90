module netcdf
contains
  integer function nf90_put_att(id, text)
    integer :: id
    character(*) :: text
    nf90_put_att = id + len(text)
  end function
end module
