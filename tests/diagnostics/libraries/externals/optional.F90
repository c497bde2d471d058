#ifdef WITH_MODEL
subroutine model(x)
  print *, x
end subroutine
#else
subroutine model
  stop 'built without the model'
end subroutine
#endif
