# The wasm binaries: simd, relaxed, simd-threads and relaxed-threads.
add_compile_options(-msimd128 -fwasm-exceptions)
# Type information would put the mangled name of every lambda in the download.
add_compile_options(-fno-rtti -DEMSCRIPTEN_HAS_UNBOUND_TYPE_NAMES=0)
add_link_options(
  -O2 -fwasm-exceptions -fno-rtti -lembind --no-entry -Wno-version-check
  # Binaryen would inline every function that has one caller, and V8 then spills registers in the kernels' loops.
  -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=16
  -sMODULARIZE -sEXPORT_ES6 -sDYNAMIC_EXECUTION=0 -sEMBIND_AOT -sFILESYSTEM=0
  # The loader hands over a compiled module, so this glue serves Node too, and bundlers see no Node imports.
  -sENVIRONMENT=web,worker -sINCOMING_MODULE_JS_API=instantiateWasm,wasmMemory -sEXPORTED_RUNTIME_METHODS=GL
  -sIMPORTED_MEMORY -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=16MB -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=1MB
  -sMIN_WEBGL_VERSION=2 -sMAX_WEBGL_VERSION=2 -sGL_ENABLE_GET_PROC_ADDRESS=0 -sGL_SUPPORT_AUTOMATIC_ENABLE_EXTENSIONS=0
  -sEXPORTED_FUNCTIONS=__emscripten_stack_restore)

# Every small op runs through these files, so they are built for speed, like the kernels. The rest is built for size.
add_unity_group(HOT_SOURCES hot cpp/core/access_plan.cpp cpp/core/backend.cpp cpp/core/commands.cpp
                cpp/core/shape.cpp cpp/core/view.cpp cpp/ops/operands.cpp cpp/ops/pointwise.cpp)
add_unity_group(HOT_SOURCES launch cpp/backend/webgpu/buffer_*.cpp cpp/backend/webgpu/kernels/shader.cpp
                cpp/backend/webgpu/launch.cpp cpp/backend/webgpu/stream.cpp)
list(REMOVE_ITEM CORE_SOURCES ${HOT_SOURCES})
list(REMOVE_ITEM WEBGPU_SOURCES ${HOT_SOURCES})

# Eigen is compiled once, for size. Its products run in the kernels, and only the main thread runs the rest.
add_library(eigen OBJECT EXCLUDE_FROM_ALL ${EIGEN_SOURCE})
target_include_directories(eigen SYSTEM PRIVATE $ENV{EIGEN_INCLUDE_DIR})
target_compile_definitions(eigen PRIVATE EIGEN_DONT_VECTORIZE EIGEN_MAX_ALIGN_BYTES=0 EIGEN_STACK_ALLOCATION_LIMIT=0)
# It has no atomic instructions, but the linker lets it share memory only if it was allowed them.
target_compile_options(eigen PRIVATE -Oz -fcomplex-arithmetic=improved -fno-threadsafe-statics -matomics)

foreach(threading "" "-threads")
  # Workers run kernels alone, so they need shared memory but none of the pthreads runtime.
  set(sharing $<$<BOOL:${threading}>:-sSHARED_MEMORY>)

  add_unity_library(cold${threading} ${CORE_SOURCES} ${WEBGL_SOURCES} ${WEBGPU_SOURCES} ${BINDING_SOURCES})
  target_compile_options(cold${threading} PRIVATE -Oz ${sharing})
  add_unity_library(hot${threading} ${HOT_SOURCES})
  target_compile_options(hot${threading} PRIVATE -O3 ${sharing})

  foreach(instructions simd relaxed)
    set(binary ${instructions}${threading})
    add_executable(${binary} ${KERNEL_SOURCES})
    target_link_libraries(${binary} cold${threading} hot${threading} eigen)
    target_precompile_headers(${binary} PRIVATE ${KERNEL_HEADERS})
    target_link_options(${binary} PRIVATE ${sharing})
    # Loop strength reduction turns constant offsets into additions and reorders the micro-kernel until it spills.
    target_compile_options(${binary} PRIVATE -O3 "SHELL:-mllvm -disable-lsr" ${sharing}
                           $<$<STREQUAL:${instructions},relaxed>:-mrelaxed-simd>)
  endforeach()
endforeach()
