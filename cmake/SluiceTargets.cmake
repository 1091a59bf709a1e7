include("${CMAKE_CURRENT_LIST_DIR}/SluiceWatch.cmake")

# The flags that make kernels give the same bits everywhere, for every target that holds or launches one.
function(sluice_compile_options target)
  set(host -fno-fast-math -fno-math-errno -ffp-contract=off -Wall -Wextra)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    # These win over a user's -march=native, under which g++ 12 fuses some operations even with contraction off.
    list(APPEND host -mno-fma -mno-fma4 -mno-avx512f)
  else()
    # As on x86, so that a `char` widens alike.
    list(APPEND host -fsigned-char)
  endif()
  if(SLUICE_WERROR)
    list(APPEND host -Werror)
  endif()
  # A project that chooses no build type would get kernels without optimisation.
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    list(APPEND host -O3)
  endif()
  list(JOIN host "," host_for_nvcc)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Eigen's vector code adds in another order than its plain code, which is all that nvcc has. Its
  # products of larger matrices, and the layout of its types, would differ too.
  target_compile_definitions(${target} PRIVATE SLUICE_SAME_BITS EIGEN_DONT_VECTORIZE EIGEN_SCALAR_MADD_USE_FMA=0
    EIGEN_CACHEFRIENDLY_PRODUCT_THRESHOLD=1024 EIGEN_MAX_ALIGN_BYTES=16 EIGEN_MAX_STATIC_ALIGN_BYTES=16)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host}>"
    # Without the last two, a kernel that calls a host function compiles, with a warning, to an empty one.
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${host_for_nvcc};--fmad=false;--ftz=false;--prec-div=true;--prec-sqrt=true;--extended-lambda;--expt-relaxed-constexpr;--Werror=cross-execution-space-call>")
  # With visible symbols or a runtime of their own, two plugins that both define `scale` run each other's kernel.
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    CUDA_RUNTIME_LIBRARY Shared POSITION_INDEPENDENT_CODE ON)
  get_property(device_launcher GLOBAL PROPERTY SLUICE_DEVICE_LAUNCHER)
  if(device_launcher)
    set_property(TARGET ${target} PROPERTY CXX_COMPILER_LAUNCHER ${device_launcher} ${CMAKE_CXX_COMPILER_LAUNCHER})
  endif()
  if(NOT SLUICE_CUDA)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
    # For such a project, CMake does not tell the compiler the language.
    if(CMAKE_MINIMUM_REQUIRED_VERSION VERSION_LESS 3.20)
      set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS -xc++)
    endif()
  endif()
endfunction()

# sluice_add_plugin(NAME SOURCES file... [LINK library...] [FOLDER folder])
#
# Builds modules into the shared library NAME.so. Without FOLDER, a plugin of Sluice's own tree is bundled: the command
# loads it by itself, and it is installed. That of any other project goes into plugins/ of its build folder. Beside it
# goes NAME.so.watched, for `sluice verify`.
function(sluice_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "SOURCES;LINK")
  if(NOT arg_SOURCES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "Write sluice_add_plugin(${name} SOURCES file... [LINK library...] [FOLDER folder])")
  endif()
  set(target sluice_plugin_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE Sluice::Core ${arg_LINK})
  sluice_compile_options(${target})
  if(NOT arg_FOLDER AND PROJECT_NAME STREQUAL "Sluice")
    set(arg_FOLDER "${PROJECT_BINARY_DIR}/lib/sluice")
    add_dependencies(sluice_program ${target})
    set_property(GLOBAL APPEND PROPERTY SLUICE_BUNDLED_PLUGINS ${target})
  elseif(NOT arg_FOLDER)
    set(arg_FOLDER "${PROJECT_BINARY_DIR}/plugins")
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${arg_FOLDER}")
  # Real sanitizers would take the hooks' place.
  if(SLUICE_WATCH AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT SLUICE_SANITIZE AND NOT Sluice_SANITIZE
     AND (NOT PROJECT_NAME STREQUAL "Sluice" OR name IN_LIST SLUICE_OWN_WATCHED_PLUGINS))
    # At the end, when the plugin has all that the project adds to it.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL sluice_add_watched_build ${target})")
  endif()
endfunction()
