// Found by pkg-config, as C99 and as C++. The program holds its own formulas, and prints nothing.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: env DEVMAP_OPTIONS=embed %clang -O2 -target x86_64-linux-gnu -c %examples/saxpy.cl
// RUN: llvm-objcopy --only-section=.devmap --strip-all --add-section .note.GNU-stack=/dev/null saxpy.o
// RUN: devmap formulas %examples/saxpy.cl -o saxpy.json
// RUN: cp -r %frozen/machine damaged && truncate -s 100 damaged/correction.json
// RUN: pkg-config --cflags --libs devmap > flags
// RUN: cc -std=c99 -pedantic -Wall -Wextra -Werror -pthread %s saxpy.o -o test @flags -Wl,-rpath,%prefix/lib
// RUN: c++ -fsyntax-only -Wall -Werror -x c++ %prefix/include/devmap/runtime.h
// RUN: ./test %frozen/machine %frozen/report.json 2>&1 | count 0
// RUN: llvm-readelf -d %prefix/lib/libdevmap_runtime.so | not grep -i llvm

#include <devmap/runtime.h>

#include <assert.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#define OK(call) assert((call) == DEVMAP_OK || !fputs(devmap_error(), stderr))
#define FAILS(call, kind, words) \
  assert((call) == DEVMAP_ERROR_##kind && strstr(devmap_error(), words))

enum { SIZES = 200, THREADS = 4 };

static devmap_machine *machine;
static devmap_program *program;
static const int64_t arguments[] = {0, 1, 0, 1 << 20};
static devmap_answer wanted[SIZES];

static devmap_call saxpy(devmap_program *from, uint64_t local) {
  devmap_call call = {.global = {local << 14}, .local = {local}, .arguments = arguments,
                      .argument_count = 4};
  OK(devmap_program_kernel(from, "saxpy", &call.kernel));
  return call;
}

static void bad_set_up(const char *old_report) {
  devmap_machine *none = machine;
  devmap_program *nothing = program;
  devmap_kernel *kernel;
  OK(devmap_machine_open(NULL, &none));
  devmap_machine_close(none);
  FAILS(devmap_machine_open("missing", &none), MACHINE, "'missing' is no machine");
  FAILS(devmap_machine_open("damaged", &none), MACHINE, "correction.json: the file is cut short");
  FAILS(devmap_machine_open("\xff", &none), USAGE, "UTF-8");
  FAILS(devmap_machine_open("damaged", NULL), USAGE, "'machine' is NULL");
  FAILS(devmap_program_from_file(machine, "missing", &nothing), FILE, "missing: cannot read");
  FAILS(devmap_program_from_file(machine, old_report, &nothing), FILE, "older devmap");
  FAILS(devmap_program_from_file(machine, NULL, &nothing), USAGE, "'path' is NULL");
  FAILS(devmap_program_from_file(NULL, "saxpy.json", &nothing), USAGE, "'machine' is NULL");
  FAILS(devmap_program_from_memory(machine, NULL, 0, &nothing), FILE, "no work formulas");
  FAILS(devmap_program_from_memory(machine, "{\"format\": 2}", 13, &nothing), FILE, "upgrade");
  FAILS(devmap_program_from_source(machine, "\nint x y;", NULL, &nothing), SOURCE, "source:2:");
  FAILS(devmap_program_kernel(program, "sa\nxpy", &kernel), KERNEL, "'sa\\nxpy'; the program has");
  assert(!none && !nothing && !kernel && !devmap_machine_device_name(machine, (devmap_device)2));
  devmap_machine_close(NULL);
  devmap_program_close(NULL);
}

static void bad_launches(void) {
  devmap_answer answer;
  devmap_device device;
  devmap_buffer buffers[2] = {{4, DEVMAP_ON_HOST, 0}, {4, 8, 0}};
  devmap_call call = saxpy(program, 64);
  FAILS(devmap_predict(NULL, &answer), USAGE, "'call' is NULL");
  FAILS(devmap_predict(&call, NULL), USAGE, "'answer' is NULL");
  FAILS(devmap_observe(&call, DEVMAP_CPU, NAN), USAGE, "NaN is no time");
  FAILS(devmap_observe(&call, (devmap_device)-1, 1), USAGE, "no devmap_device");
  FAILS(devmap_plan(machine, &call, 1, buffers, 1, &device, NULL), LAUNCH, "call 0: kernel 'saxpy': argument 1");
  FAILS(devmap_plan(machine, &call, 1, buffers, 2, &device, NULL), USAGE, "places cannot be 8");
  FAILS(devmap_plan(machine, &call, SIZE_MAX, NULL, 0, &device, NULL), USAGE, "at most 1048576");
  OK(devmap_plan(machine, NULL, 0, NULL, 0, NULL, NULL));
  call.interferers = 9999;
  FAILS(devmap_predict(&call, &answer), MACHINE, "'interferers' is 9999, but the CPU has only");
  call.interferers = 0;
  call.argument_count = 3;
  FAILS(devmap_predict(&call, &answer), LAUNCH, "not given");
  call.arguments = (int64_t[]){0, 0, 0, INT64_MAX}, call.argument_count = 4;
  FAILS(devmap_predict(&call, &answer), LAUNCH, "32 bits");
  call.global[2] = UINT64_MAX;
  FAILS(devmap_predict(&call, &answer), LAUNCH, "above 2^53");
  FAILS(devmap_predict(&(devmap_call){0}, &answer), USAGE, "'kernel' is NULL");
}

/* A file that is cut is refused. One with a changed byte is refused, or gives some answer. */
static void damaged_formulas(void) {
  static char text[1 << 16];
  size_t size = fread(text, 1, sizeof text, fopen("saxpy.json", "r")), answered = 0;
  for (size_t at = 0; at + 1 < size; at++) {
    devmap_program *damaged;
    devmap_answer answer;
    devmap_call call = saxpy(program, 64);
    FAILS(devmap_program_from_memory(machine, text, at, &damaged), FILE, "the bytes: ");
    char kept = text[at];
    text[at] = kept == '9' ? '0' : '9';
    devmap_status status = devmap_program_from_memory(machine, text, size, &damaged);
    status = status ? status : devmap_program_kernel(damaged, "saxpy", &call.kernel);
    status = status ? status : devmap_predict(&call, &answer);
    assert(status != DEVMAP_ERROR_INTERNAL);
    answered += status == DEVMAP_OK;
    devmap_program_close(damaged);
    text[at] = kept;
  }
  assert(answered > 0 && answered < size / 2);
}

/* All threads race for a kernel that is not yet prepared, and for its corrections. */
static void *ask(void *shared) {
  assert(*devmap_error() == 0);
  for (int at = 0; at < SIZES; at++) {
    devmap_call call = saxpy(shared, at + 1);
    devmap_answer answer;
    OK(devmap_predict(&call, &answer));
    assert(memcmp(&answer, &wanted[at], sizeof answer) == 0);
  }
  return NULL;
}

int main(int argc, char **argv) {
  assert(argc == 3);
  OK(devmap_machine_open(argv[1], &machine));
  OK(devmap_program_from_file(machine, "/proc/self/exe", &program));
  assert(strncmp(devmap_machine_device_name(machine, DEVMAP_CPU), "pthread", 7) == 0);
  bad_set_up(argv[2]);
  bad_launches();
  damaged_formulas();

  devmap_program *shared;
  pthread_t threads[THREADS];
  OK(devmap_program_from_file(machine, "saxpy.o", &shared));
  devmap_machine_close(machine);
  for (int at = 0; at < SIZES; at++) {
    devmap_call call = saxpy(program, at + 1);
    OK(devmap_predict(&call, &wanted[at]));
  }
  for (int at = 0; at < THREADS; at++)
    assert(pthread_create(&threads[at], NULL, ask, shared) == 0);
  for (int at = 0; at < THREADS; at++)
    pthread_join(threads[at], NULL);
  devmap_program_close(shared);
  devmap_program_close(program);
}
