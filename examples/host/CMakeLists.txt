cmake_minimum_required(VERSION 3.20)
project(host C)

find_package(OpenCL REQUIRED)
find_package(devmap REQUIRED)

add_executable(host host.c)
target_link_libraries(host PRIVATE OpenCL::OpenCL m)
target_compile_definitions(host PRIVATE KERNELS_PATH="${PROJECT_SOURCE_DIR}/kernels.cl")

# MODEL my-model in place of PLATFORM uses a model of your own hardware.
devmap_add_kernels(host SOURCES kernels.cl HEADER kernels.devmap.h PLATFORM amd-tahiti)
