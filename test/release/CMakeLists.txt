# Builds the C++ of 0.1's manual. While docs/examples still has the text of an example, its target there serves for both.

set(frozen "${CMAKE_CURRENT_SOURCE_DIR}/0.1/docs/examples")
set(folder "${CMAKE_CURRENT_BINARY_DIR}")
# The path of each plugin and program, from the build folder. The tests read this list.
set(built "")

function(is_unchanged result)
  foreach(file IN LISTS ARGN)
    set(current "${PROJECT_SOURCE_DIR}/docs/examples/${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${current}" "${frozen}/${file}")
    execute_process(COMMAND "${CMAKE_COMMAND}" -E compare_files "${current}" "${frozen}/${file}"
                    RESULT_VARIABLE differs OUTPUT_QUIET ERROR_QUIET)
    if(differs)
      set(${result} OFF PARENT_SCOPE)
      return()
    endif()
  endforeach()
  set(${result} ON PARENT_SCOPE)
endfunction()

function(add_program name source library)
  add_executable(${name}_0_1 "${source}")
  target_link_libraries(${name}_0_1 PRIVATE ${library})
  sluice_compile_options(${name}_0_1)
  set_target_properties(${name}_0_1 PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY "${folder}")
endfunction()

# released_program(NAME SOURCE LIBRARY [header...])
function(released_program name source library)
  is_unchanged(unchanged ${source} ${ARGN})
  if(unchanged AND TARGET ${name})
    set(built ${built} examples/${name} PARENT_SCOPE)
    return()
  endif()
  add_program(${name} "${frozen}/${source}" ${library})
  set(built ${built} test/release/${name} PARENT_SCOPE)
endfunction()

# released_plugin(NAME TOGETHER file... ALONE file [HEADERS file...])
#
# TOGETHER become one translation unit. ALONE has a kernel with the same name as one of theirs.
function(released_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ALONE" "TOGETHER;HEADERS")
  is_unchanged(unchanged ${arg_TOGETHER} ${arg_ALONE} ${arg_HEADERS})
  if(unchanged AND TARGET sluice_plugin_${name})
    set(built ${built} examples/${name}.so PARENT_SCOPE)
    return()
  endif()
  list(TRANSFORM arg_TOGETHER REPLACE ".+" "#include \"${frozen}/\\0\"\n")
  string(CONCAT includes ${arg_TOGETHER})
  file(CONFIGURE OUTPUT "${folder}/${name}.cu" CONTENT "${includes}")
  sluice_add_plugin(${name}_0_1 SOURCES "${folder}/${name}.cu" "${frozen}/${arg_ALONE}" FOLDER "${folder}")
  set_target_properties(sluice_plugin_${name}_0_1 PROPERTIES OUTPUT_NAME ${name})
  set(built ${built} test/release/${name}.so PARENT_SCOPE)
endfunction()

released_plugin(Examples TOGETHER Calibrate.cu MaskLayers.cu SelectHits.cu Threshold.cu ALONE ShareOfTotal.cu)
released_plugin(Detector TOGETHER port/RawReader.cc port/PedestalFile.cc port/Unpack.cu port/MergedCharge.cu
                ALONE port/NativeCharge.cu HEADERS port/Products.h port/total_charge.cuh)
released_program(standalone standalone/standalone.cu Sluice::Memory)
released_program(memory memory.cu Sluice::Memory)
released_program(embedded embedded.cc Sluice::Core)
released_program(expression jit/expression.cc Sluice::Core)
released_program(unit_test port/unit_test.cc Sluice::Core port/Products.h)
add_program(fragments 0.1/fragments/fragments.cu Sluice::Core)

list(JOIN built "\n" built)
file(CONFIGURE OUTPUT "${folder}/built.txt" CONTENT "${built}\ntest/release/fragments\n")
