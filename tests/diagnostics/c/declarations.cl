typedef float real;
typedef float real;
typedef int real;  // expect: duplicate-declaration
typedef float float4;  // expect: duplicate-declaration
typedef float float2 __attribute__((ext_vector_type(2)));

struct node;
struct cell { float value; struct cell *next; };
struct flags { int alive : 1; };  // expect: not-in-opencl
struct holder { image2d_t picture; };  // expect: opaque-type
struct placed { global int count; };  // expect: address-space
struct twice { int a; float a; };  // expect: duplicate-declaration

enum { WIDTH = 4, AREA = WIDTH * WIDTH };
constant int sizes[] = {[2] = AREA, 1};
constant int unset;  // expect: invalid-initializer
constant float root = sqrt(2.0f);  // expect: not-constant
int counter;  // expect: address-space
_Static_assert(sizeof(sizes) == 16 && sizeof(struct cell) == 16 && sizeof(float3) == 16, "");
_Static_assert(AREA == 15, "");  // expect: invalid-declaration

float scale(float x);
float scale(int x);  // expect: duplicate-declaration
void report(int count, ...);  // expect: not-in-opencl
global int stray(void);  // expect: address-space

void helper(int n)
{
    const int fixed = 3;
    const int copied = n;
    float a[fixed], b[sizes[3]];
    float c[n];  // expect: not-constant
    float d[copied];  // expect: not-constant
    float e[];  // expect: invalid-declaration
    struct node whole;  // expect: invalid-declaration
    struct node *pointer;
    unsigned float f;  // expect: invalid-declaration
    int n;  // expect: duplicate-declaration
    { int n; }
    local int shared;  // expect: address-space
    static int calls;  // expect: unavailable-feature
    void (*callback)(void);  // expect: not-in-opencl
}

kernel void scopes(global int *out)
{
    local int tile[WIDTH];
    local int total = 0;  // expect: invalid-initializer
    if (out[0]) {
        local int inner;  // expect: address-space
    }
    struct cell first = {.next = 0, .value = 1.0f};
    struct cell second = {.valeu = 1.0f};  // expect: unknown-member
    struct cell grid[2][2] = {1.0f, 0, {2.0f}, [1][1].value = 3.0f};
    int few[2] = {[2] = 1};  // expect: invalid-initializer
}
