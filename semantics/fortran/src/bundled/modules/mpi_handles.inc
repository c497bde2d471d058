  !> All the processes.
  type(MPI_Comm), parameter :: MPI_COMM_WORLD
  !> This process alone.
  type(MPI_Comm), parameter :: MPI_COMM_SELF
  !> No communicator.
  type(MPI_Comm), parameter :: MPI_COMM_NULL
  !> The datatype of the Fortran type of that name, in its default kind.
  type(MPI_Datatype), parameter :: MPI_INTEGER, MPI_REAL, MPI_DOUBLE_PRECISION, MPI_COMPLEX, &
      MPI_DOUBLE_COMPLEX, MPI_LOGICAL, MPI_CHARACTER
  !> The datatype of a Fortran type of that many bytes.
  type(MPI_Datatype), parameter :: MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, &
      MPI_INTEGER16, MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16, MPI_COMPLEX4, &
      MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32, MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, &
      MPI_LOGICAL8
  !> A value and its place, for `MPI_MAXLOC` and `MPI_MINLOC`.
  type(MPI_Datatype), parameter :: MPI_2INTEGER, MPI_2REAL, MPI_2DOUBLE_PRECISION, &
      MPI_2COMPLEX, MPI_2DOUBLE_COMPLEX, MPI_2INT, MPI_FLOAT_INT, MPI_DOUBLE_INT, &
      MPI_LONG_INT, MPI_SHORT_INT, MPI_LONG_DOUBLE_INT
  !> Bytes, whatever they hold.
  type(MPI_Datatype), parameter :: MPI_BYTE, MPI_PACKED
  !> The datatype of an address, an offset or a large count.
  type(MPI_Datatype), parameter :: MPI_AINT, MPI_OFFSET, MPI_COUNT
  !> The datatype of the C type of that name.
  type(MPI_Datatype), parameter :: MPI_CHAR, MPI_SIGNED_CHAR, MPI_UNSIGNED_CHAR, MPI_WCHAR, &
      MPI_SHORT, MPI_UNSIGNED_SHORT, MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UNSIGNED_LONG, &
      MPI_LONG_LONG, MPI_LONG_LONG_INT, MPI_UNSIGNED_LONG_LONG, MPI_FLOAT, MPI_DOUBLE, &
      MPI_LONG_DOUBLE, MPI_INT8_T, MPI_INT16_T, MPI_INT32_T, MPI_INT64_T, MPI_UINT8_T, &
      MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T, MPI_C_BOOL, MPI_C_COMPLEX, &
      MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_BOOL, &
      MPI_CXX_COMPLEX, MPI_CXX_FLOAT_COMPLEX, MPI_CXX_DOUBLE_COMPLEX, &
      MPI_CXX_LONG_DOUBLE_COMPLEX
  !> No datatype, or a mark of the bounds of one.
  type(MPI_Datatype), parameter :: MPI_DATATYPE_NULL, MPI_LB, MPI_UB
  !> An arithmetic reduction.
  type(MPI_Op), parameter :: MPI_SUM, MPI_PROD, MPI_MAX, MPI_MIN
  !> The extreme value, and its place.
  type(MPI_Op), parameter :: MPI_MAXLOC, MPI_MINLOC
  !> A logical or a bitwise reduction.
  type(MPI_Op), parameter :: MPI_LAND, MPI_LOR, MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR
  !> No reduction.
  type(MPI_Op), parameter :: MPI_REPLACE, MPI_NO_OP, MPI_OP_NULL
  !> A request that is complete.
  type(MPI_Request), parameter :: MPI_REQUEST_NULL
  !> No group, or one with no member.
  type(MPI_Group), parameter :: MPI_GROUP_NULL, MPI_GROUP_EMPTY
  !> No hints, or those that describe the run.
  type(MPI_Info), parameter :: MPI_INFO_NULL, MPI_INFO_ENV
  !> What an error does.
  type(MPI_Errhandler), parameter :: MPI_ERRORS_ARE_FATAL, MPI_ERRORS_ABORT, &
      MPI_ERRORS_RETURN, MPI_ERRHANDLER_NULL
  !> No window.
  type(MPI_Win), parameter :: MPI_WIN_NULL
  !> No file.
  type(MPI_File), parameter :: MPI_FILE_NULL
  !> No message.
  type(MPI_Message), parameter :: MPI_MESSAGE_NULL, MPI_MESSAGE_NO_PROC
