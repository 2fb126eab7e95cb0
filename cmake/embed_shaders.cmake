# Writes each shader of the folder LANGUAGE (glsl or wgsl) into the header OUTPUT, as a string named after its file,
# without comments. Indented lines keep one space, by which js/webgpu/unused-functions.ts tells them from declarations.
file(GLOB shaders ${CMAKE_CURRENT_LIST_DIR}/../${LANGUAGE}/*.${LANGUAGE})
set(header "#pragma once\n#include <string_view>\nnamespace tw::${LANGUAGE} {\n")
foreach(shader ${shaders})
  get_filename_component(name ${shader} NAME_WE)
  file(READ ${shader} text)
  string(REGEX REPLACE " *//[^\n]*" "" text "${text}")
  string(REGEX REPLACE "\n\n+" "\n" text "${text}")
  string(REGEX REPLACE "\n +" "\n " text "${text}")
  string(APPEND header "inline constexpr std::string_view ${name} = R\"shader(${text})shader\";\n")
endforeach()
file(WRITE ${OUTPUT} "${header}}\n")
