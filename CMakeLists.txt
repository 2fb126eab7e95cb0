# Under Emscripten this builds the four wasm binaries; natively, the GoogleTest suite with sanitizers.
# The scripts behind `npm run build` and `npm test` drive both.
cmake_minimum_required(VERSION 3.25)
project(tensorweft LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Highway is used as headers alone. They are linked into a folder of their own, because their neighbours may be
# native system headers that a wasm build must not see.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED NO_CMAKE_FIND_ROOT_PATH)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/highway)
file(CREATE_LINK ${HIGHWAY_INCLUDE_DIR}/hwy ${CMAKE_BINARY_DIR}/highway/hwy SYMBOLIC)

file(GLOB SHADERS CONFIGURE_DEPENDS glsl/*.glsl)
set(EMBEDDED_SHADERS ${CMAKE_BINARY_DIR}/generated/glsl/sources.h)
add_custom_command(
  OUTPUT ${EMBEDDED_SHADERS}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${EMBEDDED_SHADERS} -P ${CMAKE_SOURCE_DIR}/glsl/embed.cmake
  DEPENDS ${SHADERS} glsl/embed.cmake)
add_custom_target(shaders DEPENDS ${EMBEDDED_SHADERS})

# Kernels are built for speed, and everything else for size.
file(GLOB KERNEL_SOURCES CONFIGURE_DEPENDS cpp/backend/cpu/*.cpp cpp/backend/cpu/gemm/*.cpp)
file(GLOB CORE_SOURCES CONFIGURE_DEPENDS cpp/core/*.cpp cpp/elementwise/*.cpp cpp/autograd/*.cpp cpp/ops/*.cpp
     cpp/lowering/*.cpp cpp/compile/*.cpp cpp/nn/*.cpp cpp/sparse/*.cpp)
file(GLOB WEBGL_SOURCES CONFIGURE_DEPENDS cpp/backend/webgl/*.cpp)
file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS bindings/*.cpp)

# Parsing these takes most of the time that a file takes to compile.
set(STANDARD_HEADERS <algorithm> <array> <cmath> <functional> <map> <memory> <optional> <span> <string> <unordered_map>
                     <variant> <vector>)

include_directories(cpp . ${CMAKE_BINARY_DIR}/generated)
include_directories(SYSTEM ${CMAKE_BINARY_DIR}/highway)
add_compile_definitions(HWY_COMPILE_ONLY_STATIC NDEBUG)
# Integer arithmetic wraps, as PyTorch's does. Multiply-adds fuse only where the code asks.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -fwrapv -ffp-contract=off)

if(EMSCRIPTEN)
  include(bindings/binaries.cmake)
else()
  add_subdirectory(test/native)
endif()
