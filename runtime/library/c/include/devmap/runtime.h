/* devmap's run-time library: picks the CPU or the GPU for a launch, or for a sequence of them.
 *
 * Any thread may make any call, except that an object must not be in use when it is closed. No call
 * prints or ends the program. One that fails gives a status, and sets the handle that it was to
 * make to NULL. Zero a structure before filling it: 0 stands for a value that is not given.
 */

#ifndef DEVMAP_RUNTIME_H
#define DEVMAP_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  DEVMAP_OK = 0,
  DEVMAP_ERROR_USAGE = 1,   /* a null pointer, or another value that the function does not take */
  DEVMAP_ERROR_MACHINE = 2, /* the machine is unknown, missing or damaged */
  DEVMAP_ERROR_FILE = 3,    /* the formulas are missing or damaged */
  DEVMAP_ERROR_SOURCE = 4,  /* the source does not compile, or the command does not run */
  DEVMAP_ERROR_KERNEL = 5,  /* the kernel is unknown, ambiguous or cannot be counted */
  DEVMAP_ERROR_LAUNCH = 6,  /* the launch lacks a value, or has a wrong one */
  DEVMAP_ERROR_INTERNAL = 7 /* a fault in devmap */
} devmap_status;

/* Why this thread's latest failed call failed, as one line. It lasts until the next one fails. */
const char *devmap_error(void);

/* Also the index into each pair of times. */
typedef enum { DEVMAP_CPU = 0, DEVMAP_GPU = 1 } devmap_device;

typedef struct devmap_machine devmap_machine;
typedef struct devmap_program devmap_program;
typedef struct devmap_kernel devmap_kernel;

/* `name` is a folder from `devmap calibrate`, a machine file, or CPU+GPU from `devmap machines`.
 * "host" is this computer. NULL takes it from the environment variable DEVMAP_MACHINE, or else is
 * ryzen-7-7700x+rtx-4070. */
devmap_status devmap_machine_open(const char *name, devmap_machine **machine);

/* Its programs stay usable. NULL is allowed. */
void devmap_machine_close(devmap_machine *machine);

/* For a calibrated machine this is the driver's own name, as CL_DEVICE_NAME. It lasts as long as
 * the machine. NULL for a wrong argument. */
const char *devmap_machine_device_name(const devmap_machine *machine, devmap_device device);

/* From a report or the output of `devmap formulas`, or from an object, an archive, a program or PTX
 * that was built with `embed`. "/proc/self/exe" is the running program. */
devmap_status devmap_program_from_file(const devmap_machine *machine, const char *path,
                                       devmap_program **program);

/* The same from such a file's contents. */
devmap_status devmap_program_from_memory(const devmap_machine *machine, const void *bytes,
                                         size_t size, devmap_program **program);

/* From OpenCL C, with the options of clBuildProgram or NULL. This runs the command `devmap`, and
 * keeps the result on disk for later runs. */
devmap_status devmap_program_from_source(const devmap_machine *machine, const char *source,
                                         const char *options, devmap_program **program);

/* Its kernels end with it. NULL is allowed. */
void devmap_program_close(devmap_program *program);

/* By its symbol, or by its plain C++ name. One name always gives the same kernel. */
devmap_status devmap_program_kernel(const devmap_program *program, const char *name,
                                    devmap_kernel **kernel);

enum { DEVMAP_BUFFER_ARGUMENT = -1 };

/* What the kernel takes at this position: the number of bits if it is an integer,
 * DEVMAP_BUFFER_ARGUMENT if it is a buffer, and otherwise 0. */
int devmap_kernel_argument(const devmap_kernel *kernel, size_t position);

/* A field of 0 is not given, so this stands for loops that make no trips. */
#define DEVMAP_NO_TRIPS UINT64_MAX

/* A launch of a kernel. */
typedef struct {
  devmap_kernel *kernel;
  uint64_t global[3]; /* in work-items: CUDA's grid times its block */
  uint64_t local[3];  /* without it, the driver chooses */
  /* By position, as for clSetKernelArg. An integer has its value. In a plan, a buffer has its index
   * among the plan's buffers, or -1 if it never moves. All other entries are ignored. */
  const int64_t *arguments;
  size_t argument_count;
  uint64_t launch_count; /* launches that share one transfer; 1 by default */
  uint64_t trips;        /* of loops that depend on data; DEVMAP_NO_TRIPS says none */
  uint64_t interferers;  /* cores that load the memory meanwhile; at most those measured */
  int resident;          /* the data is where the kernel runs, and stays there; not for plans */
} devmap_call;

/* Times are in seconds. */
typedef struct {
  devmap_device device; /* the one of the lesser total */
  /* 0 where the totals are within the model's error, or where the counts or a slowdown are guessed
   * and not both devices have been observed. */
  int sure;
  double p_gpu;
  double total[2];  /* the transfer and all launches; infinite where a device cannot run them */
  double kernel[2]; /* one launch, by the device's clock */
  double transfer[2];
} devmap_answer;

devmap_status devmap_predict(const devmap_call *call, devmap_answer *answer);

/* Tells the time that one such launch took by the device's clock, without transfers. The kernel's
 * later answers and plans are corrected by it. */
devmap_status devmap_observe(const devmap_call *call, devmap_device device, double seconds);

enum { DEVMAP_ON_CPU = 1 << DEVMAP_CPU, DEVMAP_ON_GPU = 1 << DEVMAP_GPU, DEVMAP_ON_HOST = 4 };

typedef struct {
  uint64_t bytes;
  unsigned places; /* each DEVMAP_ON_ that has its contents at the start; 0 if it has none yet */
  int read_back;   /* the host needs it after the last launch */
} devmap_buffer;

typedef struct {
  double total;    /* of all launches and moves */
  double moves;    /* the moves' part of that */
  double alone[2]; /* the total with every launch on one device */
} devmap_plan_times;

/* Writes a device for each of up to 2^20 calls, so that they take the least time in all when they
 * run one after another. The host is taken to move a whole buffer, through its own memory, when a
 * device needs contents that it lacks. `times` may be NULL. */
devmap_status devmap_plan(const devmap_machine *machine, const devmap_call *calls,
                          size_t call_count, const devmap_buffer *buffers, size_t buffer_count,
                          devmap_device *devices, devmap_plan_times *times);

/* What a devmap_value gives of the argument at its position. */
typedef enum {
  DEVMAP_VALUE = 0,    /* `size` bytes of a float, a vector or a structure, as for clSetKernelArg */
  DEVMAP_REAL = 1,     /* a double, for an argument that is a float or a double */
  DEVMAP_MEMORY = 2,   /* `size` is that of a buffer or of local memory, or 0 for a null pointer */
  DEVMAP_CONTENTS = 3, /* the first `size` bytes of a buffer */
  DEVMAP_IMAGE = 4,    /* five uint64_t: width, height, depth, layers and the bytes of a pixel */
  DEVMAP_OFFSET = 5    /* three uint64_t: the launch's global offset. The position is ignored */
} devmap_value_kind;

typedef struct {
  devmap_value_kind kind;
  uint32_t position;
  size_t size;       /* in bytes, for every kind */
  const void *bytes; /* DEVMAP_MEMORY needs none */
} devmap_value;

/* What a launch has besides its integers. A value that matters and is left out is assumed, and the
 * answer is then not sure. */
typedef struct {
  const devmap_value *items;
  size_t count;
} devmap_values;

/* These work like the functions above. `values` may be NULL. A plan takes a list for each call. */
devmap_status devmap_predict_with(const devmap_call *call, const devmap_values *values,
                                  devmap_answer *answer);
devmap_status devmap_observe_with(const devmap_call *call, const devmap_values *values,
                                  devmap_device device, double seconds);
devmap_status devmap_plan_with(const devmap_machine *machine, const devmap_call *calls,
                               const devmap_values *values, size_t call_count,
                               const devmap_buffer *buffers, size_t buffer_count,
                               devmap_device *devices, devmap_plan_times *times);

#ifdef __cplusplus
}
#endif

#endif
