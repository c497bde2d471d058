// Prints the PTX that NVRTC makes of a file.
#include <stdio.h>

int nvrtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);
int nvrtcCompileProgram(void *, int, const char **);
int nvrtcGetPTX(void *, char *);

int main(int count, char **arguments) {
    static char source[1 << 20], ptx[1 << 24];
    const char *target = "--gpu-architecture=compute_100";
    void *program;
    return !fread(source, 1, sizeof source - 1, fopen(arguments[1], "r"))
        || nvrtcCreateProgram(&program, source, arguments[1], 0, NULL, NULL)
        || nvrtcCompileProgram(program, 1, &target) || nvrtcGetPTX(program, ptx) || puts(ptx) < 0;
}
