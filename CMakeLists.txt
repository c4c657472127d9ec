# Builds undangle for C and C++ with cargo, and installs it. It gives the targets `undangle::undangle`, which is
# static, and `undangle::shared`. Each brings `undangle.h` and `undangle.hpp`.
cmake_minimum_required(VERSION 3.20)
project(undangle VERSION 0.1.0 DESCRIPTION "An entity runtime for games, whose references never dangle" LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(UNDANGLE_LIBRARY_DIR "" CACHE PATH "Where the libraries are, if they have been built already")

set(undangle_library_dir "${UNDANGLE_LIBRARY_DIR}")
if(NOT UNDANGLE_LIBRARY_DIR)
  set(undangle_library_dir "${PROJECT_BINARY_DIR}/cargo/release")
endif()
set(undangle_include_dirs "${PROJECT_SOURCE_DIR}/crates/undangle-c/include" "${PROJECT_SOURCE_DIR}/bindings/cpp/include")
set(undangle_visibility GLOBAL)
include(bindings/cmake/undangle-targets.cmake)

if(NOT UNDANGLE_LIBRARY_DIR)
  find_program(CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED)
  # It is optimised in a debug build too, which would otherwise be too slow to play.
  add_custom_target(undangle_cargo ALL
    COMMAND "${CARGO}" build --release --locked --package undangle-c --target-dir "${PROJECT_BINARY_DIR}/cargo"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS ${undangle_libraries}
    USES_TERMINAL VERBATIM)
  add_dependencies(undangle::undangle undangle_cargo)
  add_dependencies(undangle::shared undangle_cargo)
endif()

file(RELATIVE_PATH undangle_library_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM undangle_system_libraries PREPEND -l OUTPUT_VARIABLE undangle_link_flags)
list(JOIN undangle_link_flags " " undangle_link_flags)
configure_file(bindings/cmake/undangle.pc.in undangle.pc @ONLY)
configure_file(bindings/cmake/undangle-config.cmake.in undangle-config.cmake @ONLY)
write_basic_package_version_file(undangle-config-version.cmake COMPATIBILITY SameMinorVersion)

# A game that fetches this has linked it, and has no use for a copy in its own installation.
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  install(FILES crates/undangle-c/include/undangle.h bindings/cpp/include/undangle.hpp TYPE INCLUDE)
  install(FILES ${undangle_libraries} TYPE LIB)
  install(FILES "${PROJECT_BINARY_DIR}/undangle.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  install(FILES bindings/cmake/undangle-targets.cmake "${PROJECT_BINARY_DIR}/undangle-config.cmake"
    "${PROJECT_BINARY_DIR}/undangle-config-version.cmake" DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/undangle")
endif()
