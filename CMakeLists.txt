# Under Emscripten this builds the four wasm binaries; natively, the GoogleTest suite with sanitizers.
# The scripts behind `npm run build` and `npm test` drive both.
cmake_minimum_required(VERSION 3.25)
project(tensorweft LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_COMPILER_LAUNCHER ccache)

# Highway is used as headers alone. They are linked into a folder of their own, because their neighbours may be
# native system headers that a wasm build must not see.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/highway)
file(CREATE_LINK ${HIGHWAY_INCLUDE_DIR}/hwy ${CMAKE_BINARY_DIR}/highway/hwy SYMBOLIC)

set(EMBED_SCRIPT ${CMAKE_SOURCE_DIR}/cmake/embed_shaders.cmake)
foreach(language glsl wgsl)
  file(GLOB shaders CONFIGURE_DEPENDS ${language}/*.${language})
  set(header ${CMAKE_BINARY_DIR}/generated/${language}/sources.h)
  add_custom_command(
    OUTPUT ${header}
    COMMAND ${CMAKE_COMMAND} -DLANGUAGE=${language} -DOUTPUT=${header} -P ${EMBED_SCRIPT}
    DEPENDS ${shaders} ${EMBED_SCRIPT})
  list(APPEND EMBEDDED_SHADERS ${header})
endforeach()
add_custom_target(shaders DEPENDS ${EMBEDDED_SHADERS})

# Parsing headers takes most of a file's compile time, so the files that match PATTERNS are compiled as one unit, NAME.
# Names in their anonymous namespaces must therefore differ. The files are appended to the list SOURCES.
function(add_unity_group SOURCES NAME)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set_source_files_properties(${files} PROPERTIES UNITY_GROUP ${NAME})
  set(${SOURCES} ${${SOURCES}} ${files} PARENT_SCOPE)
endfunction()

add_unity_group(CORE_SOURCES core cpp/core/*.cpp cpp/elementwise/*.cpp cpp/lowering/*.cpp cpp/autograd/*.cpp)
foreach(layer ops nn sparse complex fft linalg probability compile)
  add_unity_group(CORE_SOURCES ${layer} cpp/${layer}/*.cpp)
endforeach()
add_unity_group(WEBGL_SOURCES webgl cpp/backend/gpu/*.cpp cpp/backend/webgl/*.cpp)
add_unity_group(WEBGPU_SOURCES webgpu cpp/backend/webgpu/*.cpp cpp/backend/webgpu/kernels/*.cpp)
add_unity_group(BINDING_SOURCES bindings bindings/*.cpp)
# Kernels stay separate units, so that one kernel's code cannot change how another's is inlined.
file(GLOB_RECURSE KERNEL_SOURCES CONFIGURE_DEPENDS cpp/backend/cpu/*.cpp)
set(EIGEN_SOURCE ${CMAKE_SOURCE_DIR}/cpp/backend/cpu/linalg/spectral.cpp)
list(REMOVE_ITEM KERNEL_SOURCES ${EIGEN_SOURCE})
set(KERNEL_HEADERS <algorithm> <array> <cmath> <functional> <memory> <optional> <span> <string> <variant> <vector>
                   <hwy/highway.h>)

# Adds an object library whose sources are compiled in their unity groups.
function(add_unity_library NAME)
  add_library(${NAME} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  set_target_properties(${NAME} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  add_dependencies(${NAME} shaders)
endfunction()

include_directories(cpp . ${CMAKE_BINARY_DIR}/generated)
include_directories(SYSTEM ${CMAKE_BINARY_DIR}/highway)
add_compile_definitions(HWY_COMPILE_ONLY_STATIC NDEBUG)
# Integer arithmetic wraps, as PyTorch's does. Multiply-adds fuse only where the code asks.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -fwrapv -ffp-contract=off)

if(EMSCRIPTEN)
  include(bindings/binaries.cmake)
else()
  include(test/native/tests.cmake)
endif()
