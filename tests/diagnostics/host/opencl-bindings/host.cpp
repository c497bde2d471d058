#include <CL/opencl.hpp>
#include <string>

struct Pipeline {
    cl::Kernel kernel;
    void load(cl::Program &program) { kernel = cl::Kernel{program, "scale"}; }
    void bind(double factor) { kernel.setArg(1, factor); }  // expect: kernel-argument
};

void objects(cl::Program program, cl::CommandQueue queue, cl::Buffer a, size_t n)
{
    try {
        cl::Kernel missing(program, "scael");  // expect: unknown-kernel
        cl::Kernel scale(program, "scale");
        scale.setArg(0, a);
        scale.setArg(2, n);  // expect: kernel-argument
        scale.setArg(2, (cl_int)n);
        std::vector<float> values(n);
        scale.setArg(2, values.size());  // expect: kernel-argument
        queue.enqueueNDRangeKernel(scale, cl::NullRange, cl::NDRange(n));  // expect: unset-kernel-argument

        const std::string name = "stage";
        auto stage = cl::Kernel(program, name.c_str());
        cl::NDRange local(32);
        stage.setArg(0, a);
        stage.setArg(1, a);  // expect: kernel-argument
        stage.setArg(1, cl::Local(64 * sizeof(float)));
        queue.enqueueNDRangeKernel(stage, cl::NullRange, cl::NDRange(n), cl::NDRange(64));
        queue.enqueueNDRangeKernel(stage, cl::NullRange, cl::NDRange(n), local);  // expect: work-group-size
    } catch (cl::Error &error) {
        throw;
    }
}

void functors(cl::Program program, cl::CommandQueue queue, cl::Buffer a, int n)
{
    auto right = cl::KernelFunctor<cl::Buffer, cl_float, cl_int>(program, "scale");
    cl::KernelFunctor<cl::Buffer, cl_double, cl_int> wide(program, "scale");
    cl::KernelFunctor<cl::Buffer, cl_float> few(program, "scale");
    cl::KernelFunctor<cl::Buffer, cl::LocalSpaceArg> stage(cl::Kernel(program, "stage"));
    right(cl::EnqueueArgs(queue, cl::NDRange(n)), a, 2, n);
    wide(cl::EnqueueArgs(queue, cl::NDRange(n)), a, 2, n);  // expect: kernel-argument
    few(cl::EnqueueArgs(queue, cl::NDRange(n)), a, 2);  // expect: kernel-argument
    stage(cl::EnqueueArgs{queue, cl::NDRange{256}, cl::NDRange{16}}, a, cl::Local(256));  // expect: work-group-size
}
