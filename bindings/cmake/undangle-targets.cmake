# Defines the targets from `undangle_library_dir` and `undangle_include_dirs`, in a checkout or an installation.

if(WIN32)
  set(undangle_shared "${undangle_library_dir}/undangle_c.dll")
  set(undangle_system_libraries advapi32 bcrypt dbghelp ntdll userenv ws2_32)
else()
  set(undangle_shared "${undangle_library_dir}/libundangle_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
  set(undangle_system_libraries pthread m ${CMAKE_DL_LIBS})
endif()
set(undangle_static "${undangle_library_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}undangle_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(undangle_libraries "${undangle_static}" "${undangle_shared}")

add_library(undangle::undangle STATIC IMPORTED ${undangle_visibility})
set_target_properties(undangle::undangle PROPERTIES
  IMPORTED_LOCATION "${undangle_static}"
  INTERFACE_INCLUDE_DIRECTORIES "${undangle_include_dirs}"
  INTERFACE_LINK_LIBRARIES "${undangle_system_libraries}")

add_library(undangle::shared SHARED IMPORTED ${undangle_visibility})
set_target_properties(undangle::shared PROPERTIES
  IMPORTED_LOCATION "${undangle_shared}"
  IMPORTED_NO_SONAME TRUE
  INTERFACE_INCLUDE_DIRECTORIES "${undangle_include_dirs}")

if(WIN32)
  set(undangle_imports "${undangle_library_dir}/${CMAKE_STATIC_LIBRARY_PREFIX}undangle_c.dll${CMAKE_STATIC_LIBRARY_SUFFIX}")
  set_target_properties(undangle::shared PROPERTIES IMPORTED_IMPLIB "${undangle_imports}")
  list(APPEND undangle_libraries "${undangle_imports}")
endif()
