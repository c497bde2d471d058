! What a rewritten program needs of the runtime. Every argument reaches it as gfortran's descriptor,
! which tells the address, the type, the kind and the bounds.

module cuf__iso_c_binding
  use, intrinsic :: iso_c_binding
  implicit none
  type, bind(c) :: c_devptr
    type(c_ptr) :: cptr
  end type
  type(c_devptr), parameter :: c_null_devptr = c_devptr(c_null_ptr)
end module

module cuf__runtime
  use cuf__iso_c_binding
  implicit none
  private
  public :: cuf__call, cuf__do, cuf__note, cuf__note_objects, cuf__note_address
  public :: cuf__pointer, cuf__device_pointer, cuf__text, cuf__complex, cuf__word, cuf__format, cuf__table
  public :: cuf__descriptor_copier

  ! The loader fills it in.
  type, bind(c) :: table
    type(c_funptr) :: serve, note
  end type
  type(table), bind(c) :: cuf__table

  interface
    integer(8) function cuf__call(site, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
      integer(8), value :: site
      type(*), dimension(..), optional, target :: a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r
    end
    subroutine cuf__do(site, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
      integer(8), value :: site
      type(*), dimension(..), optional, target :: a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r
    end
    subroutine cuf__note(what, data, lower)
      integer(8), value :: what
      type(*), dimension(..), optional, target :: data
      integer(8), optional :: lower(*)
    end
    ! For the types that have bindings, which type(*) does not take.
    subroutine cuf__note_objects(what, data, lower)
      integer(8), value :: what
      class(*), dimension(..), optional, target :: data
      integer(8), optional :: lower(*)
    end
  end interface

  abstract interface
    integer(c_int64_t) function serve(site, arguments) bind(c)
      import
      integer(c_int64_t), value :: site
      type(c_ptr) :: arguments(*)
    end
    subroutine note(what, data, lower) bind(c)
      import
      integer(c_int64_t), value :: what
      type(c_ptr), value :: data, lower
    end
  end interface

contains

  ! The bodies of the first four interfaces, which see only the addresses of the descriptors.

  recursive integer(c_int64_t) function forward_call(site, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) &
      bind(c, name='cuf__call_')
    integer(c_int64_t), value :: site
    type(c_ptr), value :: a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r
    procedure(serve), pointer :: target
    call c_f_procpointer(cuf__table%serve, target)
    forward_call = target(site, [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r])
  end

  recursive subroutine forward_do(site, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r) &
      bind(c, name='cuf__do_')
    integer(c_int64_t), value :: site
    type(c_ptr), value :: a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r
    integer(c_int64_t) :: ignored
    ignored = forward_call(site, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r)
  end

  recursive subroutine forward_note(what, data, lower) bind(c, name='cuf__note_')
    integer(c_int64_t), value :: what
    type(c_ptr), value :: data, lower
    procedure(note), pointer :: target
    call c_f_procpointer(cuf__table%note, target)
    call target(what, data, lower)
  end

  recursive subroutine forward_objects(what, data, lower) bind(c, name='cuf__note_objects_')
    integer(c_int64_t), value :: what
    type(c_ptr), value :: data, lower
    call forward_note(what, data, lower)
  end

  recursive subroutine cuf__note_address(what, address, bits)
    integer(8), value :: what, address, bits
    integer(8), target :: descriptor(5)
    descriptor = [address, 0_8, bits / 8, 0_8, 0_8]
    call forward_note(what, c_loc(descriptor), c_null_ptr)
  end

  pure type(c_ptr) function cuf__pointer(address)
    integer(8), value :: address
    cuf__pointer = transfer(address, c_null_ptr)
  end

  pure type(c_devptr) function cuf__device_pointer(address)
    integer(8), value :: address
    cuf__device_pointer%cptr = transfer(address, c_null_ptr)
  end

  function cuf__word(address) result(word)
    integer(8), value :: address
    integer(8), pointer :: word(:)
    call c_f_pointer(cuf__pointer(address), word, [1])
  end

  subroutine copy_descriptor(to, from, rank) bind(c, name='cuf__copy_descriptor')
    integer(c_int64_t) :: to(*), from(*)
    integer(c_int64_t), value :: rank
    to(:5 + 3 * rank) = from(:5 + 3 * rank)
  end

  type(c_funptr) function cuf__descriptor_copier()
    cuf__descriptor_copier = c_funloc(copy_descriptor)
  end

  pure function cuf__format(text)
    character(len=*), intent(in) :: text
    character(len=len(text)) :: cuf__format
    cuf__format = text
  end

  ! Results that do not fit in a word are left at an address.

  character(len=256) function cuf__text(address)
    integer(8), value :: address
    character(len=256), pointer :: text
    call c_f_pointer(cuf__pointer(address), text)
    cuf__text = text
  end

  complex(8) function cuf__complex(address)
    integer(8), value :: address
    complex(8), pointer :: number
    call c_f_pointer(cuf__pointer(address), number)
    cuf__complex = number
  end
end module
