# cmake -B build -DCMAKE_C_COMPILER=clang-19 -DCMAKE_C_FLAGS='-O2 -fopenmp --offload-arch=sm_80'
cmake_minimum_required(VERSION 3.20)
project(levels C)
find_package(devmap REQUIRED)

option(SELECT "Run each region where it is faster" ON)

add_executable(levels levels.c)
if(SELECT)
  devmap_select(levels)
endif()
