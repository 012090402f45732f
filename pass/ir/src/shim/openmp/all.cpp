// These files are compiled as one, as LLVM's headers take most of the time.

#include "guard.cpp"
#include "kernel.cpp"
#include "lower.cpp"
#include "team.cpp"
#include "threads.cpp"
