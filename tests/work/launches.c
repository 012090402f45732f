/* Builds the kernel named by its second argument from the file named by its first, and launches it
 * once for each line of standard input. A line has the global and the local sizes, the number of
 * arguments, and for each `b BYTES` for a buffer of zeros or `w WORD`. After each
 * launch, it prints how many words of the first buffer are no longer zero. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_SOURCE = 1 << 20, MAX_ARGUMENTS = 64 };

static void check(int is_fine, const char *what) {
  if (!is_fine)
    exit((fprintf(stderr, "cannot %s\n", what), 1));
}

static void print_written(cl_command_queue queue, cl_mem buffer) {
  size_t bytes, written = 0;
  check(!clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof bytes, &bytes, NULL), "size a buffer");
  cl_uint *words = malloc(bytes);
  check(!clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, words, 0, NULL, NULL), "read");
  for (size_t at = 0; at < bytes / sizeof *words; at++)
    written += words[at] != 0;
  printf("written %zu\n", written);
  free(words);
}

int main(int count, char **words) {
  static char text[MAX_SOURCE];
  const char *source = text;
  FILE *file = count == 3 ? fopen(words[1], "r") : NULL;
  check(file && fread(text, 1, sizeof text - 1, file), "read the source");
  cl_platform_id platform;
  cl_device_id device;
  check(!clGetPlatformIDs(1, &platform, NULL) &&
            !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL),
        "find a device");
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  check(!clBuildProgram(program, 1, &device, "", NULL, NULL), "build");
  cl_kernel kernel = clCreateKernel(program, words[2], NULL);
  size_t global[3], local[3], value;
  unsigned arguments;
  while (scanf("%zu %zu %zu %zu %zu %zu %u", global, global + 1, global + 2, local, local + 1,
               local + 2, &arguments) == 7) {
    cl_mem buffers[MAX_ARGUMENTS] = {0};
    for (unsigned at = 0; at < arguments; at++) {
      char kind;
      check(at < MAX_ARGUMENTS && scanf(" %c %zu", &kind, &value) == 2, "read an argument");
      cl_uint word = (cl_uint)value;
      if (kind == 'b') {
        void *zeros = calloc(value, 1);
        buffers[at] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, value, zeros, NULL);
        free(zeros);
      }
      check(kind == 'b' ? !clSetKernelArg(kernel, at, sizeof *buffers, buffers + at)
                        : !clSetKernelArg(kernel, at, sizeof word, &word),
            "set an argument");
    }
    check(!clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL) &&
              !clFinish(queue),
          "launch");
    if (buffers[0])
      print_written(queue, buffers[0]);
    for (unsigned at = 0; at < arguments; at++)
      if (buffers[at])
        clReleaseMemObject(buffers[at]);
  }
  return 0;
}
