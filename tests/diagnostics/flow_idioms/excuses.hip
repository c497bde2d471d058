#include <hip/hip_runtime.h>
#include <iostream>
#include <stdlib.h>

void usage() { exit(1); }

int size_from(int argc, char **argv)
{
    int rows, columns;
    if (argc < 3 || (rows = atoi(argv[1])) <= 0 || (columns = atoi(argv[2])) <= 0)
        usage();
    return rows * columns;
}

int size_from_input()
{
    int rows, columns, layers;
    std::cin >> rows >> columns;
    return rows * columns
        * layers;  // expect: unset-value
}

__global__ void reserve(int *next, int *out)
{
    int first;
    if (threadIdx.x == 0)
        first = atomicAdd(next, 32);
    first = __shfl(first, 0);
    out[first + threadIdx.x] = 1;
}
