cmake_minimum_required(VERSION 3.20)
project(undangle_benchmark LANGUAGES C CXX)

find_package(EnTT 3.16 REQUIRED)
add_subdirectory(../.. undangle)

add_executable(benchmark main.cpp)
target_link_libraries(benchmark PRIVATE undangle::undangle EnTT::EnTT)
target_compile_features(benchmark PRIVATE cxx_std_17)
