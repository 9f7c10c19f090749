/// @file
/// Makes a thread pause whenever it has claimed a piece of a parallel loop. Otherwise the first
/// thread would often take every piece of a small loop, and no race could show.
#include <chrono>
#include <thread>

// threads.sh has the linker send calls of libomp's dispatcher here.
int claim_piece(void* place, int thread, void* last, void* first, void* end,
                void* stride) asm("__real___kmpc_dispatch_next_8");
int claim_piece_slowly(void* place, int thread, void* last, void* first, void* end,
                       void* stride) asm("__wrap___kmpc_dispatch_next_8");

int claim_piece_slowly(void* place, int thread, void* last, void* first, void* end, void* stride) {
  const int claimed = claim_piece(place, thread, last, first, end, stride);
  if (claimed != 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return claimed;
}
