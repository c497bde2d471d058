module second
contains
  subroutine s()
    use first  ! expect: module-cycle
  end subroutine
end module
