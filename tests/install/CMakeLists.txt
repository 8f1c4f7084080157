add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
                              "$<$<BOOL:${NESTMARK_HAVE_CUDA}>:${CMAKE_CUDA_COMPILER}>" "${CMAKE_CUDA_ARCHITECTURES}")
set_tests_properties(install PROPERTIES RUN_SERIAL ON)
