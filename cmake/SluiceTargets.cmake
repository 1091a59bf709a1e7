# The flags that make kernels give the same bits everywhere, for every target that holds or launches one.
function(sluice_compile_options target)
  set(host -fno-math-errno -ffp-contract=off -Wall -Wextra)
  if(SLUICE_WERROR)
    list(APPEND host -Werror)
  endif()
  list(JOIN host "," host_for_nvcc)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${host}>"
    # Without the last two, a kernel that calls a host function compiles, with a warning, to an empty one.
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=${host_for_nvcc};--fmad=false;--expt-relaxed-constexpr;--Werror=cross-execution-space-call>")
  # With visible symbols or a runtime of their own, two plugins that both define `scale` run each other's kernel.
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    CUDA_RUNTIME_LIBRARY Shared POSITION_INDEPENDENT_CODE ON)
  if(NOT SLUICE_CUDA)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cu$")
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
  endif()
endfunction()

# sluice_add_plugin(NAME SOURCES file... [LINK library...] [FOLDER folder])
#
# Builds modules into the shared library NAME.so. The command loads those in the default folder by itself.
function(sluice_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FOLDER" "SOURCES;LINK")
  set(target sluice_plugin_${name})
  add_library(${target} MODULE ${arg_SOURCES})
  target_link_libraries(${target} PRIVATE Sluice::Core ${arg_LINK})
  sluice_compile_options(${target})
  if(NOT arg_FOLDER)
    set(arg_FOLDER "${PROJECT_BINARY_DIR}/lib/sluice")
    add_dependencies(sluice_program ${target})
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${arg_FOLDER}")
endfunction()
