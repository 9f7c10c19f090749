# Defines mfed::mpi if MPI is found. It is installed too, so that a user's own MPI is the one used.
find_package(MPI COMPONENTS CXX)
if(MPI_CXX_FOUND AND NOT TARGET mfed::mpi)
  add_library(mfed::mpi INTERFACE IMPORTED GLOBAL)
  target_link_libraries(mfed::mpi INTERFACE mfed::mfed MPI::MPI_CXX)
endif()
