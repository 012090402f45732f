# find_package(devmap) gives the imported program devmap::devmap, and
#
#   devmap_add_kernels(<target> [SOURCES <file>...] [HEADER <name>] [LOOKUP <name>]
#                      [PREFIX <text>] [MACHINE <machine>] [TRIPS <count>]
#                      [PLATFORM <name> RECIPE <name> | MODEL <folder>] [LAUNCHES <csv>] [EMBED]
#                      [FLAGS <clang flag>...])
#
# which builds annotated bitcode and a header of rules and times. docs/build-systems.md has more.

if(CMAKE_VERSION VERSION_LESS 3.20)
  set(devmap_FOUND FALSE)
  set(devmap_NOT_FOUND_MESSAGE "devmap needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20...3.25)
include("${CMAKE_CURRENT_LIST_DIR}/devmapAliases.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/devmapRuntime.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/devmapSelect.cmake")

if(NOT TARGET devmap::devmap)
  get_filename_component(_devmap_package "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
  get_filename_component(_devmap_command "${_devmap_package}/../../../bin/devmap" ABSOLUTE)
  add_executable(devmap::devmap IMPORTED)
  set_target_properties(devmap::devmap PROPERTIES IMPORTED_LOCATION "${_devmap_command}")
  unset(_devmap_package)
  unset(_devmap_command)
endif()

# Makes the paths in the variable `machine` absolute, and sets `files` to what it is read from.
function(_devmap_find_machine machine files)
  set(name "${${machine}}")
  cmake_path(ABSOLUTE_PATH name NORMALIZE OUTPUT_VARIABLE path)
  set(found)
  if(IS_DIRECTORY "${path}")
    set(name "${path}")
    file(GLOB found CONFIGURE_DEPENDS "${path}/machine.toml" "${path}/correction.*")
  elseif(EXISTS "${path}")
    set(name "${path}")
    set(found "${path}")
  else()
    # Either half of CPU+GPU may be a clpeak log.
    string(REPLACE "+" ";" halves "${name}")
    set(devices)
    foreach(half IN LISTS halves)
      cmake_path(ABSOLUTE_PATH half NORMALIZE OUTPUT_VARIABLE path)
      if(EXISTS "${path}" AND NOT IS_DIRECTORY "${path}")
        set(half "${path}")
        list(APPEND found "${path}")
      endif()
      list(APPEND devices "${half}")
    endforeach()
    list(JOIN devices "+" name)
  endif()
  set(${machine} "${name}" PARENT_SCOPE)
  set(${files} "${found}" PARENT_SCOPE)
endfunction()

function(devmap_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EMBED"
    "HEADER;LOOKUP;PREFIX;MACHINE;TRIPS;PLATFORM;RECIPE;MODEL;LAUNCHES" "SOURCES;FLAGS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR
      "devmap_add_kernels: unknown or incomplete: ${arg_UNPARSED_ARGUMENTS} ${arg_KEYWORDS_MISSING_VALUES}")
  endif()
  if(NOT arg_SOURCES)
    get_target_property(arg_SOURCES ${target} SOURCES)
    list(FILTER arg_SOURCES INCLUDE REGEX "\\.cl$")
  endif()
  if(NOT arg_SOURCES)
    message(FATAL_ERROR "devmap_add_kernels: ${target} has no .cl source; name some after SOURCES")
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER "${target}.devmap.h")
  endif()
  if(NOT arg_LOOKUP)
    set(arg_LOOKUP devmap_use_gpu)
  endif()

  set(header_options --lookup "${arg_LOOKUP}")
  set(machine_files)
  set(options)
  set(files)
  if(arg_MODEL OR arg_PLATFORM OR arg_RECIPE)
    set(names_classifier TRUE)
  else()
    set(names_classifier FALSE)
    if(NOT arg_MACHINE)
      set(arg_MACHINE ryzen-7-7700x+rtx-4070)
    endif()
  endif()
  if(arg_MACHINE)
    _devmap_find_machine(arg_MACHINE machine_files)
    list(APPEND header_options --machine "${arg_MACHINE}")
    list(PREPEND arg_FLAGS -fno-discard-value-names)
  endif()
  if(DEFINED arg_TRIPS)
    list(APPEND header_options --trips "${arg_TRIPS}")
  endif()
  if(NOT names_classifier)
    list(APPEND options --machine "${arg_MACHINE}")
    list(APPEND files ${machine_files})
    if(DEFINED arg_TRIPS)
      list(APPEND options --trips "${arg_TRIPS}")
    endif()
  endif()
  if(arg_PLATFORM)
    list(APPEND options --platform "${arg_PLATFORM}")
  endif()
  if(arg_RECIPE)
    list(APPEND options --recipe "${arg_RECIPE}")
  endif()
  if(arg_MODEL)
    cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
    list(APPEND options --model "${arg_MODEL}")
    list(APPEND files "${arg_MODEL}/cnn.onnx" "${arg_MODEL}/ensemble.json" "${arg_MODEL}/model.json")
    # Exporters' names for the weights beside a network.
    file(GLOB weights CONFIGURE_DEPENDS "${arg_MODEL}/*.data" "${arg_MODEL}/*.onnx_data")
    list(APPEND files ${weights})
  endif()
  if(arg_LAUNCHES)
    cmake_path(ABSOLUTE_PATH arg_LAUNCHES NORMALIZE)
    list(APPEND options --launches "${arg_LAUNCHES}")
    list(APPEND files "${arg_LAUNCHES}")
  endif()
  if(arg_EMBED)
    list(APPEND options --embed)
  endif()

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}.devmap")
  set(links "${folder}/.links")
  get_property(has_configurations GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(has_configurations)
    if(CMAKE_VERSION VERSION_LESS 3.21)
      message(FATAL_ERROR "devmap_add_kernels: with ${CMAKE_GENERATOR}, it needs CMake 3.21")
    endif()
    # Definitions and include folders may differ, and so may the rules.
    string(APPEND folder "/$<CONFIG>")
  endif()
  set(inputs devmap::devmap)
  foreach(file IN LISTS files)
    _devmap_alias(alias "${file}" "${links}")
    list(APPEND inputs "${alias}")
  endforeach()
  set(definitions "$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,INCLUDE,.>")
  set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,INCLUDE,.>")
  set(bitcode)
  set(reports)
  foreach(source IN LISTS arg_SOURCES)
    # Outputs mirror the sources' folders, so that equal names don't collide.
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE relative)
    string(REPLACE "../" "__/" relative "${relative}")
    _devmap_plain_name(plain "${relative}")
    if(NOT plain STREQUAL relative)
      string(SHA1 hash "${relative}")
      string(SUBSTRING "${hash}" 0 8 hash)
      string(APPEND plain "-${hash}")
    endif()
    if(DEFINED arg_PREFIX)
      string(PREPEND plain "${arg_PREFIX}/")
    endif()
    set(stem "${folder}/${plain}")
    cmake_path(GET stem PARENT_PATH stem_folder)
    _devmap_alias(alias "${source}" "${links}")
    set(depfile)
    set(alias_includes)
    if(NOT source MATCHES "\\.(ll|bc)$")
      set(depfile DEPFILE "${stem}.d")
      set(alias_includes COMMAND "${CMAKE_COMMAND}" "-DDEPFILE=${stem}.d" "-DLINKS=${links}"
                                 -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/devmapAliases.cmake")
    endif()
    add_custom_command(
      OUTPUT "${stem}.bc" "${stem}.json"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${stem_folder}"
      COMMAND devmap::devmap annotate "${source}" -o "${stem}.bc" --report "${stem}.json" ${options}
              -- -MD -MF "${stem}.d" -MQ "${stem}.bc"
              "$<$<BOOL:${definitions}>:-D$<JOIN:${definitions},;-D>>"
              "$<$<BOOL:${includes}>:-I$<JOIN:${includes},;-I>>"
              ${arg_FLAGS}
      ${alias_includes}
      DEPENDS "${alias}" ${inputs}
      ${depfile}
      COMMENT "Judging the kernels of ${plain}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND bitcode "${stem}.bc")
    list(APPEND reports "${stem}.json")
  endforeach()

  # Calls that name the same header share it: the first makes the command, and each adds its inputs.
  set(header "${folder}/${arg_HEADER}")
  string(SHA1 key "${header}")
  get_target_property(first_options ${target} _DEVMAP_OPTIONS_${key})
  if(NOT first_options)
    set_property(TARGET ${target} PROPERTY _DEVMAP_OPTIONS_${key} ${header_options})
    set(inputs devmap::devmap)
    foreach(file IN LISTS machine_files)
      _devmap_alias(alias "${file}" "${links}")
      list(APPEND inputs "${alias}")
    endforeach()
    add_custom_command(
      OUTPUT "${header}"
      COMMAND devmap::devmap header -o "${header}" ${header_options}
              "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},_DEVMAP_INPUTS_${key}>>"
      DEPENDS "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},_DEVMAP_DEPENDS_${key}>>"
              ${inputs}
      COMMENT "Writing ${arg_HEADER}"
      COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(${target} PRIVATE "${header}")
    target_include_directories(${target} PRIVATE "${folder}")
  elseif(NOT first_options STREQUAL header_options)
    message(FATAL_ERROR
      "devmap_add_kernels: calls that share ${arg_HEADER} must have the same LOOKUP, MACHINE and TRIPS")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY _DEVMAP_INPUTS_${key} "--prefix=${arg_PREFIX}" ${reports})
  set_property(TARGET ${target} APPEND PROPERTY _DEVMAP_DEPENDS_${key} ${bitcode} ${reports})
  set_property(TARGET ${target} APPEND PROPERTY DEVMAP_BITCODE ${bitcode})
  if(arg_MACHINE)
    # target_link_libraries would force one of its two signatures on the project.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES m)
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:m>")
  endif()
endfunction()
