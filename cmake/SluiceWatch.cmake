# The watched build of a plugin, which `sluice verify` loads. The compiler instruments it as for its sanitizers, whose
# runtimes are not linked: the linker sends their calls to the core's own hooks, in Launch/src/watch/Hooks.cc.

option(SLUICE_WATCH "Have sluice_add_plugin make the watched build that sluice verify needs" ON)

function(sluice_list_watched_functions)
  # Those of the C library that may round otherwise on a GPU.
  set(unary acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 lgamma log log10 log1p log2 sin
            sinh tan tanh tgamma)
  set(binary atan2 hypot pow)
  set(wrapped memcpy memmove memset pthread_once __cxa_guard_acquire __cxa_guard_release __cxa_guard_abort
              sincos sincosf _ZSt21__glibcxx_assert_failPKciS0_S0_)
  foreach(name IN LISTS unary binary)
    list(APPEND wrapped ${name} ${name}f ${name}l)
  endforeach()
  foreach(name init vptr_update atomic_thread_fence atomic_signal_fence read_range write_range)
    list(APPEND wrapped __tsan_${name})
  endforeach()
  foreach(bytes 1 2 4 8 16)
    list(APPEND wrapped __tsan_read${bytes} __tsan_write${bytes})
  endforeach()
  foreach(bits 8 16 32 64)
    foreach(name load store exchange fetch_add fetch_sub fetch_and fetch_or fetch_xor fetch_nand compare_exchange_strong
                 compare_exchange_weak)
      list(APPEND wrapped __tsan_atomic${bits}_${name})
    endforeach()
  endforeach()
  foreach(name float_cast_overflow shift_out_of_bounds divrem_overflow out_of_bounds add_overflow sub_overflow
               mul_overflow negate_overflow)
    list(APPEND wrapped __ubsan_handle_${name})
  endforeach()
  list(JOIN wrapped ",--wrap=" wrapped)

  set_property(GLOBAL PROPERTY SLUICE_INEXACT_UNARY ${unary})
  set_property(GLOBAL PROPERTY SLUICE_INEXACT_BINARY ${binary})
  set_property(GLOBAL PROPERTY SLUICE_WATCH_LINK_FLAG "-Wl,--wrap=${wrapped}")
  set_property(GLOBAL PROPERTY SLUICE_WATCH_COMPILE_FLAGS
    -DSLUICE_WATCHED -O1 -finline-functions -finline-small-functions -g1 -fno-omit-frame-pointer -w
    # Each of these would let accesses escape.
    -fno-lto -U_FORTIFY_SOURCE -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset
    # A variable that was never set gets a pattern, and so differs from the other build's.
    -ftrivial-auto-var-init=pattern
    -fno-sanitize=all -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -D_GLIBCXX_ASSERTIONS
    -fsanitize=bounds-strict -fsanitize=float-cast-overflow -fsanitize=shift-exponent -fsanitize=integer-divide-by-zero
    -fsanitize=signed-integer-overflow)
endfunction()
sluice_list_watched_functions()

# Builds FILE.watched beside a plugin's file, from the sources and settings that the plugin has by now.
function(sluice_add_watched_build plugin)
  set(watched ${plugin}_watched)
  get_target_property(sources ${plugin} SOURCES)
  get_target_property(source_folder ${plugin} SOURCE_DIR)
  set(units "")
  foreach(source IN LISTS sources)
    if(NOT source MATCHES "^\\$<")
      # As for CMake itself, a source that is not there will be generated in the build folder.
      cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${source_folder}" OUTPUT_VARIABLE path)
      if(NOT EXISTS "${path}")
        cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" OUTPUT_VARIABLE path)
      endif()
      set(source "${path}")
    endif()
    if(source MATCHES "\\.cu$")
      # A file has one language for all targets, and this build takes it as C++.
      cmake_path(GET source FILENAME name)
      string(MD5 digest "${path}")
      string(SUBSTRING ${digest} 0 8 digest)
      set(source "${CMAKE_CURRENT_BINARY_DIR}/${watched}/${digest}_${name}.cc")
      file(CONFIGURE OUTPUT "${source}" CONTENT "#include \"@path@\"\n" @ONLY)
      get_source_file_property(definitions "${path}" TARGET_DIRECTORY ${plugin} COMPILE_DEFINITIONS)
      if(definitions)
        set_source_files_properties("${source}" PROPERTIES COMPILE_DEFINITIONS "${definitions}")
      endif()
    endif()
    list(APPEND units "${source}")
  endforeach()

  add_library(${watched} MODULE ${units})
  foreach(property LINK_LIBRARIES LINK_DIRECTORIES LINK_OPTIONS COMPILE_OPTIONS
                   COMPILE_FEATURES CXX_VISIBILITY_PRESET VISIBILITY_INLINES_HIDDEN PREFIX OUTPUT_NAME
                   LIBRARY_OUTPUT_DIRECTORY EXCLUDE_FROM_ALL BUILD_RPATH INSTALL_RPATH)
    get_property(value TARGET ${plugin} PROPERTY ${property})
    set_property(TARGET ${watched} PROPERTY ${property} "${value}")
  endforeach()
  # With what other folders add later.
  target_include_directories(${watched} PRIVATE "$<TARGET_PROPERTY:${plugin},INCLUDE_DIRECTORIES>")
  target_compile_definitions(${watched} PRIVATE "$<TARGET_PROPERTY:${plugin},COMPILE_DEFINITIONS>")
  get_property(dependencies TARGET ${plugin} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  if(dependencies)
    add_dependencies(${watched} ${dependencies})
  endif()
  get_property(compile_flags GLOBAL PROPERTY SLUICE_WATCH_COMPILE_FLAGS)
  get_property(link_flag GLOBAL PROPERTY SLUICE_WATCH_LINK_FLAG)
  # As one group, of which CMake would otherwise drop what the plugin has already.
  list(JOIN compile_flags " " compile_flags)
  target_compile_options(${watched} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:${compile_flags}>")
  target_link_options(${watched} PRIVATE "${link_flag}" LINKER:-z,undefs)
  set_target_properties(${watched} PROPERTIES SUFFIX ".so.watched" EXPORT_COMPILE_COMMANDS OFF
                                              INTERPROCEDURAL_OPTIMIZATION OFF)
  get_property(bundled GLOBAL PROPERTY SLUICE_BUNDLED_PLUGINS)
  if(SLUICE_UNITY AND plugin IN_LIST bundled)
    set_target_properties(${watched} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
  endif()
  set(nvcc none)
  set(architecture all-major)
  if(SLUICE_CUDA)
    set(nvcc "${CMAKE_CUDA_COMPILER}")
    if(CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+[af]?")
      set(architecture compute_${CMAKE_MATCH_0})
    endif()
  endif()
  set_property(TARGET ${watched} PROPERTY CXX_COMPILER_LAUNCHER
    sh "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/compile-watched.sh" "${nvcc}" ${architecture} "${CMAKE_CXX_COMPILER}"
    ${CMAKE_CXX_COMPILER_LAUNCHER})
  # So that it is never older than the plugin.
  add_dependencies(${plugin} ${watched})
endfunction()
