cmake_minimum_required(VERSION 3.20)
project(host C)

find_package(OpenCL REQUIRED)
find_package(devmap REQUIRED)
add_compile_definitions(KERNELS_PATH="${PROJECT_SOURCE_DIR}/kernels.cl")

# This one asks the run-time library, for the machine that DEVMAP_MACHINE names when it starts.
add_executable(host host.c)
target_link_libraries(host PRIVATE devmap::runtime OpenCL::OpenCL m)

# This one has its rules compiled in, and needs nothing of devmap to run.
add_executable(by_header by_header.c)
target_link_libraries(by_header PRIVATE OpenCL::OpenCL m)
# MACHINE my-machine makes them for your own hardware.
devmap_add_kernels(by_header SOURCES kernels.cl HEADER kernels.devmap.h)
