#include "elsewhere.h"

void visit(global struct contact *c, vec3 at);

kernel void collide(global struct contact *contacts)
{
    vec3 origin = make_vec3(LIMIT);
    visit(contacts + 1, origin);
    float x = contacts->depth % 2;
    int *p = 1.5f;  // expect: type-mismatch
}

kernel void step(global float *x, float dx, int count)
{
    x[0] = dt * dx + counts;
    x[cuont] = 0.0f;  // expect: undeclared-name
}
