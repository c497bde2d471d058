module backend
contains
  subroutine start()
  end subroutine
end module
