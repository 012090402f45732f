# devmap_select(<target> [MACHINE <machine>]) guards the OpenMP target regions of its C and C++.

function(devmap_select target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MACHINE" "")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "devmap_select: unknown or incomplete: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  set(options)
  set(files)
  if(arg_MACHINE)
    _devmap_find_machine(arg_MACHINE files)
    set(options --machine "${arg_MACHINE}")
  endif()
  get_target_property(command devmap::devmap IMPORTED_LOCATION)
  # The flags hold a stamp of these files, so they must be made again when one changes.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${command}" ${files})
  foreach(language IN ITEMS C CXX)
    if(NOT CMAKE_${language}_COMPILER_LOADED)
      continue()
    elseif(NOT CMAKE_${language}_COMPILER_ID STREQUAL Clang)
      message(FATAL_ERROR "devmap_select: it needs clang, and not ${CMAKE_${language}_COMPILER}")
    endif()
    string(REGEX MATCH "^[0-9]+" llvm "${CMAKE_${language}_COMPILER_VERSION}")
    execute_process(COMMAND "${command}" flags --llvm ${llvm} --select ${options}
      OUTPUT_VARIABLE flags OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    # A comma or a bracket would end the expression.
    string(REPLACE ">" "$<ANGLE-R>" flags "${flags}")
    string(REPLACE "," "$<COMMA>" flags "${flags}")
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:SHELL:${flags}>")
  endforeach()
  # target_link_libraries would force one of its two signatures on the project.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES devmap::runtime)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:devmap::runtime>")
endfunction()
