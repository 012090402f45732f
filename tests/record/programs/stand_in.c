/* An OpenCL layer that gives PoCL and ocl-icd the habits of other drivers and loaders. The
 * environment picks them:
 *   STOPPED_CLOCK    Every command runs from 2 ns to 3 ns, as on Rusticl.
 *   LOCKED_EVENTS    An event cannot be queried while its callback runs, as on Rusticl.
 *   HASTY_FINISH     clFinish does not wait once the queue has been flushed, as on Rusticl.
 *   PADDED_IMAGES    An image's CL_MEM_SIZE is rounded up to a page, as tiling GPUs pad theirs.
 *   NEWER_LOADER_OF  Starts this other layer as the Khronos loader does since May 2026.
 *   GREETING         Each process that loads the layer prints this. */

#define _POSIX_C_SOURCE 200809L
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <CL/cl_layer.h>

#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static cl_icd_dispatch next, own;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t returned = PTHREAD_COND_INITIALIZER;
static cl_event calling_back;
static __thread int in_callback;

static void wait_for_callback_of(cl_event event) {
  pthread_mutex_lock(&lock);
  /* The real driver hangs. */
  assert(!(in_callback && calling_back == event));
  while (calling_back == event)
    pthread_cond_wait(&returned, &lock);
  pthread_mutex_unlock(&lock);
}

static void set_calling_back(cl_event event) {
  pthread_mutex_lock(&lock);
  calling_back = event;
  in_callback = event != NULL;
  pthread_cond_broadcast(&returned);
  pthread_mutex_unlock(&lock);
}

typedef void (*Callback)(cl_event, cl_int, void *);
typedef struct {
  Callback function;
  void *data;
} Wrapped;

static void call_back(cl_event event, cl_int status, void *pointer) {
  Wrapped *wrapped = pointer;
  set_calling_back(event);
  wrapped->function(event, status, wrapped->data);
  set_calling_back(NULL);
  free(wrapped);
}

static cl_int set_callback(cl_event event, cl_int trigger, Callback function, void *data) {
  Wrapped *wrapped = malloc(sizeof *wrapped);
  *wrapped = (Wrapped){function, data};
  return next.clSetEventCallback(event, trigger, call_back, wrapped);
}

static cl_int event_info(cl_event event, cl_uint name, size_t room, void *value, size_t *size) {
  wait_for_callback_of(event);
  return next.clGetEventInfo(event, name, room, value, size);
}

static cl_int profiling_info(cl_event event, cl_uint name, size_t room, void *value, size_t *size) {
  wait_for_callback_of(event);
  cl_int status = next.clGetEventProfilingInfo(event, name, room, value, size);
  if (status == CL_SUCCESS && value && getenv("STOPPED_CLOCK"))
    *(cl_ulong *)value = name - CL_PROFILING_COMMAND_QUEUED;
  return status;
}

static cl_int memory_info(cl_mem memory, cl_uint name, size_t room, void *value, size_t *size) {
  cl_mem_object_type type;
  next.clGetMemObjectInfo(memory, CL_MEM_TYPE, sizeof type, &type, NULL);
  cl_int status = next.clGetMemObjectInfo(memory, name, room, value, size);
  if (status == CL_SUCCESS && value && name == CL_MEM_SIZE && type != CL_MEM_OBJECT_BUFFER)
    *(size_t *)value = (*(size_t *)value + 4095) / 4096 * 4096;
  return status;
}

static int has_flushed;

static cl_int flush(cl_command_queue queue) {
  has_flushed = 1;
  return next.clFlush(queue);
}

static cl_int finish(cl_command_queue queue) {
  return has_flushed && getenv("HASTY_FINISH") ? CL_SUCCESS : next.clFinish(queue);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  if (name != CL_LAYER_API_VERSION || room < sizeof(cl_layer_api_version) || size)
    return CL_INVALID_VALUE;
  *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *entries_out,
                   const cl_icd_dispatch **table_out) {
  if (getenv("NEWER_LOADER_OF")) {
    cl_int (*start)(cl_uint, const void *, cl_uint *, void *, const cl_properties *) =
        dlsym(dlopen(getenv("NEWER_LOADER_OF"), RTLD_NOW), "clInitLayerWithProperties");
    cl_properties unknown[] = {1, 1, 0};
    assert(start && start(entries, target, entries_out, table_out, unknown) == CL_INVALID_PROPERTY);
    return start(entries, target, entries_out, table_out, NULL);
  }
  if (getenv("GREETING"))
    puts(getenv("GREETING"));
  next = *target;
  own.clFlush = flush;
  own.clFinish = finish;
  own.clGetEventInfo = event_info;
  own.clGetEventProfilingInfo = profiling_info;
  if (getenv("LOCKED_EVENTS"))
    own.clSetEventCallback = set_callback;
  if (getenv("PADDED_IMAGES"))
    own.clGetMemObjectInfo = memory_info;
  *entries_out = sizeof own / sizeof(void *);
  *table_out = &own;
  return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch *target,
                                 cl_uint *entries_out, const cl_icd_dispatch **table_out,
                                 const cl_properties *properties) {
  assert(!properties || !*properties);
  return clInitLayer(entries, target, entries_out, table_out);
}
