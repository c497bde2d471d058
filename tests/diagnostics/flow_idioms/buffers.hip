#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>

float *table;

void fill() { table[0] = 1; }

void never_fetched()
{
    float *h = (float *)malloc(512);
    printf("%f\n", h[0]);  // expect: unset-value
}

void cleared()
{
    float *h = (float *)calloc(128, 4);
    printf("%f\n", h[0]);
}

void filled_by_a_helper()
{
    hipMallocManaged(&table, 512);
    fill();
    printf("%f\n", table[0]);
}
