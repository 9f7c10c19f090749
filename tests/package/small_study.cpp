// A consumer's program with a Study. It fails unless the study finds the peak between its results.
#include <mfed/study.hpp>

int main() {
  mfed::Study study{{.inputs = {mfed::levels("dose", {0, 1, 2, 3, 4, 5, 6})},
                     .instruments = {{.name = "bench"}},
                     .goal = mfed::Goal::maximum}};
  for (const double dose : {0, 1, 2, 4, 5, 6}) {
    study.tell({study.design({{"dose", dose}})}, 9 - (dose - 3) * (dose - 3));
  }
  return study.ask().experiments.at(0).design.number("dose") == 3 ? 0 : 1;
}
