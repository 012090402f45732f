// A child can use a kernel that other threads were using when it was forked.
//
// RUN: pkg-config --cflags --libs devmap > %t.flags
// RUN: cc -Wall -Werror -pthread %s -o %t @%t.flags -Wl,-rpath,%prefix/lib
// RUN: %t

#include <devmap/runtime.h>

#include <assert.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static devmap_kernel *kernel;

static int use(uint64_t round) {
  devmap_call call = {.kernel = kernel, .global = {4096 << round % 16}};
  devmap_answer answer;
  return devmap_predict(&call, &answer) || devmap_observe(&call, DEVMAP_CPU, 1e-3);
}

static void *keep_using(void *result) {
  for (uint64_t round = 0;; round++)
    assert(!use(round));
  return result;
}

int main(void) {
  const char *source = "kernel void k(global int *a) { a[get_global_id(0)] = 1; }";
  devmap_machine *machine;
  devmap_program *program;
  pthread_t thread;
  assert(!devmap_machine_open("ryzen-7-3700x+rtx-2080", &machine));
  assert(!devmap_program_from_source(machine, source, NULL, &program));
  assert(!devmap_program_kernel(program, "k", &kernel));
  assert(devmap_kernel_argument(kernel, 0) == DEVMAP_BUFFER_ARGUMENT);
  assert(!pthread_create(&thread, NULL, keep_using, NULL));
  for (int round = 0; round < 100; round++) {
    usleep(200);
    if (!fork()) {
      /* Only a child that hangs lives to hear it. */
      alarm(60);
      _exit(use(round));
    }
    int status;
    assert(wait(&status) > 0 && status == 0);
  }
  _exit(0);
}
