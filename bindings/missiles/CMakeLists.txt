cmake_minimum_required(VERSION 3.20)
project(missiles LANGUAGES C CXX)

find_package(undangle 0.1 REQUIRED)

add_executable(missiles_c main.c)
target_link_libraries(missiles_c PRIVATE undangle::undangle)
target_compile_features(missiles_c PRIVATE c_std_11)

add_executable(missiles_cpp main.cpp)
target_link_libraries(missiles_cpp PRIVATE undangle::undangle)
target_compile_features(missiles_cpp PRIVATE cxx_std_17)
