// A header that is not in sight may declare a name, but hardly a slip that is typed once.
#include <hip/hip_runtime.h>
#include "generated.h"

void clear(float *device, int size)
{
    hipMemset(device, 0, sizes[0]);
    hipMemset(device, 0, sizes[1]);
    hipMemset(devcie, 0, size);  // expect: undeclared-name
}
