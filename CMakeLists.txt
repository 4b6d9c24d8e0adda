cmake_minimum_required(VERSION 3.24)
project(toksmith LANGUAGES CXX)

option(TOKSMITH_WERROR "Treat the compiler's warnings as errors" OFF)
set(TOKSMITH_SANITIZE "" CACHE STRING "Sanitizers for GCC or Clang: address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(NOT MSVC)
  # A fused multiply and add rounds once, so training would depend on the processor.
  add_compile_options(-ffp-contract=off)
endif()
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes Windows' stack to be aligned for AVX, which it is not.
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()

if(TOKSMITH_SANITIZE)
  add_compile_options(-fsanitize=${TOKSMITH_SANITIZE} -fno-sanitize-recover=all -O1 -g1 -UNDEBUG
                      -fno-omit-frame-pointer)
  # These two need a part of Clang's runtime that atheris lacks.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function,vptr>)
  add_link_options(-fsanitize=${TOKSMITH_SANITIZE})
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  if(TOKSMITH_SANITIZE MATCHES address)
    add_compile_definitions(TOKSMITH_ADDRESS_SANITIZER)
  endif()
endif()

function(toksmith_warnings target)
  if(MSVC)
    target_compile_options(${target} PRIVATE /W3 /utf-8)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra)
  endif()
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${TOKSMITH_WERROR})
endfunction()

# The kernel knows nothing of Python, and builds without it.
file(GLOB kernel_sources CONFIGURE_DEPENDS kernel/*/*.cpp)
list(FILTER kernel_sources EXCLUDE REGEX "/kernel/python/[^/]+$")
find_package(Threads REQUIRED)
add_library(kernel STATIC ${kernel_sources})
target_include_directories(kernel PUBLIC kernel)
target_link_libraries(kernel PUBLIC Threads::Threads)
toksmith_warnings(kernel)

if(NOT SKBUILD)
  add_executable(encode_texts tests/kernel/encode_texts.cpp)
  target_link_libraries(encode_texts PRIVATE kernel)
  toksmith_warnings(encode_texts)
  return()
endif()

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
file(GLOB binding_sources CONFIGURE_DEPENDS kernel/python/*.cpp)
nanobind_add_module(_kernel FREE_THREADED NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${binding_sources})
target_link_libraries(_kernel PRIVATE kernel)
toksmith_warnings(_kernel)

# Reading these again for each file would be a third of a sanitized build's time.
if(TOKSMITH_SANITIZE)
  set(headers <algorithm> <functional> <memory> <optional> <span> <string> <variant> <vector>)
  target_precompile_headers(kernel PRIVATE ${headers})
  target_precompile_headers(_kernel PRIVATE <nanobind/nanobind.h> ${headers} <chrono> <thread>)
endif()

# The compiled cache is keyed by a hash of the sources, so that no build reads another's tables.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS kernel/* src/*.py src/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${all_sources})
foreach(source ${all_sources})
  file(SHA256 ${source} source_hash)
  string(SHA256 build "${build}${source_hash}")
endforeach()
set_source_files_properties(kernel/python/module.cpp PROPERTIES COMPILE_DEFINITIONS
  "TOKSMITH_BUILD=\"${build}\";TOKSMITH_VERSION=\"${SKBUILD_PROJECT_VERSION}\"")

install(TARGETS _kernel LIBRARY DESTINATION toksmith)
