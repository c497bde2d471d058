main: main.cuf
	nvfortran -r8 -gpu=cc80,mem:managed -o $@ $<
