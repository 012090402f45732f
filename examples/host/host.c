/* Runs each of two kernels on the device that devmap picks for its size, and checks the results.
 *
 *   devmap header kernels.cl -o kernels.devmap.h
 *   cc -std=c99 host.c -o host -lOpenCL -lm
 *   ./host [SIZE [KERNELS.cl]]
 */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.devmap.h"

#ifndef KERNELS_PATH
#define KERNELS_PATH "kernels.cl"
#endif

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 64, DEFAULT_SIZE = 1 << 20, MAX_SIZE = 1 << 28 };

typedef struct {
  cl_device_id cpu, gpu;
  const char *source;
} Machine;

/* Both kernels take an input array, an output array and their length. */
typedef struct {
  const char *kernel;
  cl_uint length;
  size_t wgsize, bytes;
  const float *input;
  float *output;
  int reads_output;
} Job;

static void fail(const char *subject, const char *cause) {
  fprintf(stderr, "host: %s: %s\n", subject, cause);
  exit(EXIT_FAILURE);
}

static void check(cl_int status, const char *call) {
  if (status != CL_SUCCESS) {
    fprintf(stderr, "host: %s: OpenCL error %d\n", call, status);
    exit(EXIT_FAILURE);
  }
}

static void *allocate(size_t bytes) {
  void *memory = calloc(bytes, 1);
  if (!memory)
    fail("calloc", "out of memory");
  return memory;
}

static char *read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file)
    fail(path, "cannot open");
  long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (size < 0)
    fail(path, "cannot read");
  rewind(file);
  char *text = allocate((size_t)size + 1);
  if (fread(text, 1, (size_t)size, file) != (size_t)size)
    fail(path, "cannot read");
  fclose(file);
  return text;
}

static void find_devices(Machine *machine) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_device_id last = NULL;
  cl_uint platform_count = 0;
  if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
    platform_count = 0;
  for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS; p++) {
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    cl_int status = clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count);
    if (status != CL_SUCCESS)
      continue;
    for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++) {
      cl_device_type type;
      last = devices[d];
      check(clGetDeviceInfo(last, CL_DEVICE_TYPE, sizeof type, &type, NULL), "clGetDeviceInfo");
      if (!machine->cpu && (type & CL_DEVICE_TYPE_CPU))
        machine->cpu = last;
      if (!machine->gpu && (type & CL_DEVICE_TYPE_GPU))
        machine->gpu = last;
    }
  }
  if (!last)
    fail("OpenCL", "there is no device");
  if (!machine->gpu) {
    puts("There is no GPU: the last device stands in for it.");
    machine->gpu = last;
  }
  if (!machine->cpu) {
    puts("There is no CPU device: the GPU stands in for it.");
    machine->cpu = machine->gpu;
  }
}

static cl_program build(cl_context context, cl_device_id device, const char *source) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
    size_t size = 0;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = allocate(size + 1);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    fail("clBuildProgram", log);
  }
  return program;
}

/* What devmap calls the transfer: all bytes that go to the device or come back. */
static uint64_t transfer(const Job *job) {
  return (uint64_t)job->bytes * (job->reads_output ? 3 : 2);
}

static void run(const Machine *machine, const Job *job, int use_gpu) {
  cl_device_id device = use_gpu ? machine->gpu : machine->cpu;
  char name[1024];
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "clGetDeviceInfo");
  printf("%s, transfer %llu, wgsize %zu: %s (%s)\n", job->kernel,
         (unsigned long long)transfer(job), job->wgsize, use_gpu ? "GPU" : "CPU", name);

  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_program program = build(context, device, machine->source);
  cl_kernel kernel = clCreateKernel(program, job->kernel, &status);
  check(status, "clCreateKernel");
  cl_mem input = clCreateBuffer(context, CL_MEM_READ_ONLY, job->bytes, NULL, &status);
  check(status, "clCreateBuffer");
  cl_mem output = clCreateBuffer(context, CL_MEM_READ_WRITE, job->bytes, NULL, &status);
  check(status, "clCreateBuffer");

  check(clEnqueueWriteBuffer(queue, input, CL_FALSE, 0, job->bytes, job->input, 0, NULL, NULL),
        "clEnqueueWriteBuffer");
  if (job->reads_output)
    check(clEnqueueWriteBuffer(queue, output, CL_FALSE, 0, job->bytes, job->output, 0, NULL, NULL),
          "clEnqueueWriteBuffer");
  check(clSetKernelArg(kernel, 0, sizeof input, &input), "clSetKernelArg");
  check(clSetKernelArg(kernel, 1, sizeof output, &output), "clSetKernelArg");
  check(clSetKernelArg(kernel, 2, sizeof job->length, &job->length), "clSetKernelArg");
  size_t global = (job->length + job->wgsize - 1) / job->wgsize * job->wgsize;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &job->wgsize, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
  check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, job->bytes, job->output, 0, NULL, NULL),
        "clEnqueueReadBuffer");

  clReleaseMemObject(output);
  clReleaseMemObject(input);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

/* Scattered values from 0 to 1, the same on every run. */
static float sample(size_t index) { return (float)(index * 7919 % 1009) / 1009.0f; }

static void expect(const char *kernel, double found, double wanted, double tolerance) {
  if (!(fabs(found - wanted) <= tolerance))
    fail(kernel, "wrong result");
}

static void saxpy(const Machine *machine, cl_uint n) {
  size_t bytes = n * sizeof(float);
  float *x = allocate(bytes), *y = allocate(bytes);
  for (size_t i = 0; i < n; i++) {
    x[i] = sample(i);
    y[i] = sample(i + 1);
  }
  Job job = {.kernel = "saxpy", .length = n, .wgsize = 256, .bytes = bytes,
             .input = x, .output = y, .reads_output = 1};
  run(machine, &job, devmap_use_gpu_saxpy(transfer(&job), job.wgsize));
  for (size_t i = 0; i < n; i++)
    expect(job.kernel, y[i], 2.5 * sample(i) + sample(i + 1), 1e-5);
  free(y);
  free(x);
}

static void check_force(const float *bodies, size_t n, const float *self, const float *force) {
  double pull[3] = {0, 0, 0}, scale = 0;
  for (const float *other = bodies; other < bodies + 4 * n; other += 4) {
    double square = 0.01;
    for (int axis = 0; axis < 3; axis++)
      square += pow(other[axis] - self[axis], 2);
    for (int axis = 0; axis < 3; axis++)
      pull[axis] += (other[axis] - self[axis]) * other[3] * pow(square, -1.5);
    scale += other[3] / square;
  }
  for (int axis = 0; axis < 3; axis++)
    expect("nbody_forces", force[axis], pull[axis] * self[3], 1e-3 * scale);
}

static void nbody(const Machine *machine, cl_uint n) {
  size_t bytes = n * sizeof(cl_float4);
  float *bodies = allocate(bytes), *forces = allocate(bytes);
  for (size_t i = 0; i < 4 * (size_t)n; i++)
    bodies[i] = sample(i + 1);
  Job job = {.kernel = "nbody_forces", .length = n, .wgsize = 64, .bytes = bytes,
             .input = bodies, .output = forces};
  run(machine, &job, devmap_use_gpu_nbody_forces(transfer(&job), job.wgsize));
  /* Checking every body would take longer than the kernel. */
  for (size_t i = 0; i < n; i += n / 16 + 1)
    check_force(bodies, n, &bodies[4 * i], &forces[4 * i]);
  free(forces);
  free(bodies);
}

int main(int argc, char **argv) {
  char *rest = NULL;
  long size = argc > 1 ? strtol(argv[1], &rest, 10) : DEFAULT_SIZE;
  if (argc > 3 || (rest && *rest) || size < 1 || size > MAX_SIZE) {
    fprintf(stderr, "usage: host [SIZE [KERNELS.cl]], with a SIZE from 1 to %d\n", MAX_SIZE);
    return 2;
  }
  char *source = read_file(argc > 2 ? argv[2] : KERNELS_PATH);
  Machine machine = {.source = source};
  find_devices(&machine);
  saxpy(&machine, (cl_uint)size);
  /* One body for every 256 elements keeps the quadratic kernel short. */
  nbody(&machine, (cl_uint)((size + 255) / 256));
  free(source);
  puts("The results are right.");
  return EXIT_SUCCESS;
}
