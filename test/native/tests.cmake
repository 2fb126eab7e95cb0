# The GoogleTest suite, under AddressSanitizer and UndefinedBehaviorSanitizer.
find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_library(EGL_LIBRARY EGL)
find_library(GLES_LIBRARY GLESv2)

add_unity_group(TEST_SOURCES tests test/native/*.cpp)
if(EGL_LIBRARY AND GLES_LIBRARY)
  add_compile_definitions(TW_TEST_WEBGL)
  link_libraries(${EGL_LIBRARY} ${GLES_LIBRARY})
elseif(DEFINED ENV{CI})
  message(FATAL_ERROR "EGL and OpenGL ES are missing, and CI must run the native WebGL tests.")
else()
  message(WARNING "EGL and OpenGL ES are missing, so the native tests cover the CPU alone.")
  list(FILTER TEST_SOURCES EXCLUDE REGEX webgl)
  set(WEBGL_SOURCES "")
endif()

set(SANITIZERS -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-gline-tables-only ${SANITIZERS})
link_libraries(GTest::gtest Threads::Threads)

# Unoptimised code compiles fastest, but the kernels would then be too slow to test at real sizes.
add_unity_library(unoptimised ${TEST_SOURCES} ${CORE_SOURCES} ${WEBGL_SOURCES})
add_executable(native_tests ${KERNEL_SOURCES})
# The sanitizers' checks keep some loops from unrolling as the kernels ask.
target_compile_options(native_tests PRIVATE -O1 -Wno-pass-failed)
target_precompile_headers(native_tests PRIVATE ${KERNEL_HEADERS})
target_link_options(native_tests PRIVATE ${SANITIZERS})
target_link_libraries(native_tests unoptimised)
