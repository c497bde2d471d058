kernel void first(global float *x, int n)
{
    int i = get_global_id(0)  // expect: syntax-error
    float sum = (x[i] + ;  // expect: syntax-error
    if (i < n {  // expect: syntax-error
        x[i] = sum;
    }
    x[i] = missing;  // expect: undeclared-name
}

kernel void second(global float *x, int n);
{  // expect: syntax-error
    int i = get_global_id(0);
    x[i] = n;
}

kernel void third(global float *x)
{  // expect: syntax-error
    if (x[0] > 0) {
        x[0] = 0;
}

kernel void fourth(global float *x)
{
    x[0] = 1.0ff;  // expect: syntax-error
}
