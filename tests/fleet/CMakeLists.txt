foreach(name limits hosts judging placing)
  nm_add_test(fleet_${name} SOURCES ${name}.c LIBRARIES nm_fleet report_fixtures)
endforeach()
target_sources(test_fleet_judging PRIVATE network_model.c)
target_link_libraries(test_fleet_judging PRIVATE nm_fabric)
nm_add_test(fleet_stress SOURCES stress.c LIBRARIES nm_harness)
add_test(NAME fleet_stress_cuda COMMAND test_fleet_stress cuda)
set_tests_properties(fleet_stress_cuda PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE})

# nestmark on made-up GPUs and a made-up clock.
add_executable(nestmark_stand_in stand_in.c)
target_link_libraries(nestmark_stand_in PRIVATE nm_commands)
target_link_options(nestmark_stand_in PRIVATE
                    LINKER:--wrap=nm_backend_get,--wrap=nm_registry_add_stress,--wrap=nm_pci_gpu_count,--wrap=nm_now
                    LINKER:--wrap=nm_host_read_health,--wrap=nm_host_read_identity)

add_library(nvml_stand_in SHARED nvml_stand_in.c)
target_compile_options(nvml_stand_in PRIVATE -Wno-unused-parameter)
set_target_properties(nvml_stand_in PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1)
add_dependencies(nestmark_stand_in nvml_stand_in)

find_path(NVML_INCLUDE_DIR nvml.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NVML_INCLUDE_DIR)
  nm_add_test(fleet_nvml_abi SOURCES nvml_abi.c)
  target_include_directories(test_fleet_nvml_abi SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
endif()

foreach(name accept blameless evidence health_checks launch mishaps node old_records screen telemetry)
  add_test(NAME fleet_${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh $<TARGET_FILE:nestmark_stand_in>)
  set_tests_properties(fleet_${name} PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE})
endforeach()
# Only this one waits for time-outs on the real clock.
set_tests_properties(fleet_accept PROPERTIES RUN_SERIAL ON)

add_test(NAME fleet_settings_cuda COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/settings.sh $<TARGET_FILE:nestmark> cuda)
set_tests_properties(fleet_settings_cuda PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE} RUN_SERIAL ON)

if(NESTMARK_HAVE_CUDA)
  nm_add_test(fleet_library_abi SOURCES library_abi.c)
  target_include_directories(test_fleet_library_abi SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

nm_add_test(fleet_network SOURCES network.c network_model.c LIBRARIES nm_fleet nm_fabric)
nm_add_test(fleet_bursts SOURCES bursts.c LIBRARIES nm_fabric)
target_compile_options(test_fleet_bursts PRIVATE -Wno-unused-parameter)
add_executable(simulate_network simulate_network.c network_model.c)
target_link_libraries(simulate_network PRIVATE nm_fabric)

if(TARGET nestmark-fabric)
  add_executable(faulty_fabric faulty_mpi.c)
  target_link_libraries(faulty_fabric PRIVATE nm_fabric_program)
  set(with_mpi mpi ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:faulty_fabric>)
endif()
add_test(NAME fleet_fabric COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fabric.sh $<TARGET_FILE:nestmark> ${with_mpi})
set_tests_properties(fleet_fabric PROPERTIES SKIP_RETURN_CODE ${NM_SKIP_CODE})
