#include <vector>

#define N 1024
__constant__ float weights[4];

void directions(int n, float *given)
{
    float *h = new float[n](), *d, *managed;
    const size_t bytes = n * sizeof(float);
    cudaMalloc((void **)&d, bytes);
    cudaMallocManaged(&managed, bytes);
    cudaMemcpy(d, h, bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(d, h, bytes, cudaMemcpyDeviceToHost);  // expect: copy-direction
    cudaMemcpy(given, d, bytes, cudaMemcpyHostToDevice);  // expect: copy-direction
    cudaMemcpyAsync(d, h, bytes, cudaMemcpyDeviceToDevice);  // expect: copy-direction
    cudaMemcpyToSymbol(weights, h, sizeof weights, 0, cudaMemcpyDeviceToHost);  // expect: copy-direction
    cudaMemcpyToSymbol(weights, h, sizeof weights);
    cudaMemcpy(h, d, bytes, cudaMemcpyDefault);
    cudaMemcpy(managed, d, bytes, cudaMemcpyDeviceToHost);
}

template <typename T> void sizes(int rows, int columns, T *h, size_t given, char *text)
{
    T *d, *fixed, *small;
    char *letters;
    std::vector<T> list(N);
    const int cells = rows * columns;
    cudaMalloc(&d, cells * sizeof(T));
    cudaMalloc(&fixed, sizeof(T) * N);
    cudaMalloc(&small, cells);  // expect: byte-count
    cudaMalloc(&letters, cells);
    cudaMemcpy(d, h, cells, cudaMemcpyHostToDevice);  // expect: byte-count
    cudaMemcpy(d, h, rows * columns, cudaMemcpyHostToDevice);  // expect: byte-count
    cudaMemcpy(fixed, list.data(), N, cudaMemcpyHostToDevice);  // expect: byte-count
    cudaMemset(d, 0, (cells + 1) * sizeof(T));  // expect: byte-count
    cudaMemcpy(fixed, h, N / 4 * sizeof(T), cudaMemcpyHostToDevice);
    cudaMemcpy(d, h, cells * 4, cudaMemcpyHostToDevice);
    cudaMemcpy(d, h, given, cudaMemcpyHostToDevice);
    cudaMemcpy(letters, text, cells, cudaMemcpyHostToDevice);
}

void start(float *h, char *text) { sizes(8, 8, h, 64, text); }

void generous(size_t size, float *d, int *count)
{
    float *h = new float[size]();
    *count = size / sizeof(float);
    cudaMemcpy(d, h, size, cudaMemcpyHostToDevice);
}

void load(unsigned *length);

void loaded(float *d, float *h)
{
    unsigned length = 0;
    load(&length);
    cudaMemcpy(d, h, length, cudaMemcpyHostToDevice);
}

void lengths(float *d, float *h, const std::vector<float> &list, const std::vector<char> &raw)
{
    cudaMemcpy(d, list.data(), list.size(), cudaMemcpyHostToDevice);  // expect: byte-count
    cudaMemcpy(d, raw.data(), raw.size(), cudaMemcpyHostToDevice);
    cudaMemcpy(d, h, sizeof(h), cudaMemcpyHostToDevice);  // expect: byte-count
    cudaMemcpy(d, h, sizeof(*h), cudaMemcpyHostToDevice);
}
