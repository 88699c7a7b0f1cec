cmake_minimum_required(VERSION 3.18)
project(tarn_examples LANGUAGES C)

if(NOT TARGET tarn::tarn) # It exists already within tarn's own build.
    find_package(tarn 0.1 REQUIRED)
endif()

add_executable(top_values top_values.c)
target_link_libraries(top_values PRIVATE tarn::tarn)
