/* Runs three launches that share buffers, each on the device that devmap's run-time library plans
 * for it, and checks the results.
 *
 *   cc -std=c99 host.c -o host $(pkg-config --cflags --libs devmap) -lOpenCL -lm
 *   DEVMAP_MACHINE=my-machine ./host [SIZE [KERNELS.cl]]
 */

#include <devmap/runtime.h>

#include "support.h"

enum { X, Y, BODIES, FORCES, VELOCITIES, ARRAY_COUNT };
enum { STEP_COUNT = 3, GROUP = 64 };

/* Each device has a context of its own, as the two may be of different platforms. */
typedef struct {
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_mem memory[ARRAY_COUNT];
} Device;

/* Both kernels take an input array, an output array and their length. */
typedef struct {
  const char *kernel;
  int64_t arguments[3];
} Step;

static Device devices[2];
static float *arrays[ARRAY_COUNT];
/* Each array's size, and where its contents are at the moment. */
static devmap_buffer buffers[ARRAY_COUNT];

static void require(devmap_status status) {
  if (status != DEVMAP_OK)
    fail("devmap", devmap_error());
}

static void make_array(int array, size_t length, unsigned places, int read_back) {
  buffers[array] = (devmap_buffer){length * sizeof(float), places, read_back};
  arrays[array] = allocate(buffers[array].bytes);
  for (size_t i = 0; i < length; i++)
    arrays[array][i] = sample(i + array);
}

static void open_device(Device *device, const char *source) {
  cl_int status;
  device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &status);
  check(status, "clCreateContext");
  device->queue =
      clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &status);
  check(status, "clCreateCommandQueue");
  device->program = build(device->context, device->id, source);
  /* A device that shares the host's memory then copies nothing, as the plan takes it to. */
  for (int array = 0; array < ARRAY_COUNT; array++) {
    device->memory[array] = clCreateBuffer(device->context, CL_MEM_USE_HOST_PTR,
                                           buffers[array].bytes, arrays[array], &status);
    check(status, "clCreateBuffer");
  }
}

static void close_device(Device *device) {
  for (int array = 0; array < ARRAY_COUNT; array++)
    clReleaseMemObject(device->memory[array]);
  clReleaseProgram(device->program);
  clReleaseCommandQueue(device->queue);
  clReleaseContext(device->context);
}

static void fetch(int array) {
  devmap_buffer *buffer = &buffers[array];
  if (!buffer->places || (buffer->places & DEVMAP_ON_HOST))
    return;
  Device *holder = &devices[buffer->places & DEVMAP_ON_CPU ? DEVMAP_CPU : DEVMAP_GPU];
  check(clEnqueueReadBuffer(holder->queue, holder->memory[array], CL_TRUE, 0, buffer->bytes,
                            arrays[array], 0, NULL, NULL),
        "clEnqueueReadBuffer");
  buffer->places |= DEVMAP_ON_HOST;
}

static void send(int array, devmap_device to) {
  devmap_buffer *buffer = &buffers[array];
  if (!buffer->places || (buffer->places & (1u << to)))
    return;
  fetch(array);
  check(clEnqueueWriteBuffer(devices[to].queue, devices[to].memory[array], CL_TRUE, 0,
                             buffer->bytes, arrays[array], 0, NULL, NULL),
        "clEnqueueWriteBuffer");
  buffer->places |= 1u << to;
}

/* Gives the kernel's seconds by the device's clock. */
static double run(const Step *step, size_t global, devmap_device on) {
  Device *device = &devices[on];
  cl_int status;
  cl_kernel kernel = clCreateKernel(device->program, step->kernel, &status);
  check(status, "clCreateKernel");
  for (cl_uint position = 0; position < 2; position++) {
    int array = (int)step->arguments[position];
    send(array, on);
    check(clSetKernelArg(kernel, position, sizeof(cl_mem), &device->memory[array]),
          "clSetKernelArg");
  }
  cl_uint length = (cl_uint)step->arguments[2];
  check(clSetKernelArg(kernel, 2, sizeof length, &length), "clSetKernelArg");
  size_t local = GROUP;
  cl_event event;
  check(clEnqueueNDRangeKernel(device->queue, kernel, 1, NULL, &global, &local, 0, NULL, &event),
        "clEnqueueNDRangeKernel");
  check(clWaitForEvents(1, &event), "clWaitForEvents");
  buffers[step->arguments[1]].places = 1u << on;

  cl_ulong start, end;
  check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL),
        "clGetEventProfilingInfo");
  check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL),
        "clGetEventProfilingInfo");
  clReleaseEvent(event);
  clReleaseKernel(kernel);
  return (double)(end - start) * 1e-9;
}

static void check_saxpy(int x, int y) {
  for (size_t i = 0; i < buffers[y].bytes / sizeof(float); i++) {
    double wanted = 2.5 * arrays[x][i] + sample(i + y);
    expect("saxpy", arrays[y][i], wanted, 1e-5 * (1 + fabs(wanted)));
  }
}

int main(int argc, char **argv) {
  /* One body for every 256 elements keeps the quadratic kernel short. */
  cl_uint size = size_argument(argc, argv), bodies = (size + 255) / 256;
  char *source = read_file(argc > 2 ? argv[2] : KERNELS_PATH);

  if (!getenv("DEVMAP_MACHINE"))
    puts("DEVMAP_MACHINE is not set: planning for the default desktop.");
  devmap_machine *machine;
  devmap_program *program;
  require(devmap_machine_open(NULL, &machine));
  require(devmap_program_from_source(machine, source, NULL, &program));

  make_array(X, size, DEVMAP_ON_HOST, 0);
  make_array(Y, size, DEVMAP_ON_HOST, 1);
  make_array(BODIES, 4 * bodies, DEVMAP_ON_HOST, 0);
  make_array(FORCES, 4 * bodies, 0, 0);
  make_array(VELOCITIES, 4 * bodies, DEVMAP_ON_HOST, 1);
  const Step steps[STEP_COUNT] = {{"saxpy", {X, Y, size}},
                                  {"nbody_forces", {BODIES, FORCES, bodies}},
                                  {"saxpy", {FORCES, VELOCITIES, 4 * bodies}}};
  devmap_call calls[STEP_COUNT];
  for (int at = 0; at < STEP_COUNT; at++) {
    uint64_t global = (steps[at].arguments[2] + GROUP - 1) / GROUP * GROUP;
    calls[at] = (devmap_call){.global = {global}, .local = {GROUP},
                              .arguments = steps[at].arguments, .argument_count = 3};
    require(devmap_program_kernel(program, steps[at].kernel, &calls[at].kernel));
  }
  devmap_device planned[STEP_COUNT];
  devmap_plan_times times;
  require(devmap_plan(machine, calls, STEP_COUNT, buffers, ARRAY_COUNT, planned, &times));
  printf("The plan takes %.3g ms, the CPU alone %.3g ms, and the GPU alone %.3g ms.\n",
         1e3 * times.total, 1e3 * times.alone[DEVMAP_CPU], 1e3 * times.alone[DEVMAP_GPU]);

  find_devices(devmap_machine_device_name(machine, DEVMAP_CPU),
               devmap_machine_device_name(machine, DEVMAP_GPU), &devices[DEVMAP_CPU].id,
               &devices[DEVMAP_GPU].id);
  open_device(&devices[DEVMAP_CPU], source);
  open_device(&devices[DEVMAP_GPU], source);
  for (int at = 0; at < STEP_COUNT; at++) {
    devmap_device on = planned[at];
    double seconds = run(&steps[at], (size_t)calls[at].global[0], on);
    /* A program that plans again gets answers that this time has corrected. */
    require(devmap_observe(&calls[at], on, seconds));
    printf("%s of %lld: %s (%s), %.3g ms\n", steps[at].kernel, (long long)steps[at].arguments[2],
           on == DEVMAP_GPU ? "GPU" : "CPU", name_of(devices[on].id).text, 1e3 * seconds);
  }
  fetch(Y);
  fetch(VELOCITIES);

  /* Only the checks need the forces. */
  fetch(FORCES);
  check_saxpy(X, Y);
  check_forces(arrays[BODIES], bodies, arrays[FORCES]);
  check_saxpy(FORCES, VELOCITIES);
  puts("The results are right.");

  close_device(&devices[DEVMAP_CPU]);
  close_device(&devices[DEVMAP_GPU]);
  for (int array = 0; array < ARRAY_COUNT; array++)
    free(arrays[array]);
  devmap_program_close(program);
  devmap_machine_close(machine);
  free(source);
  return EXIT_SUCCESS;
}
