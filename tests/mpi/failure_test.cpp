/// @file
/// What goes wrong on one rank reaches all, and the communicator is fit for the next call.

#include <stdexcept>

#include "mpi/world.hpp"

namespace test::failure_test {

std::string last_rank() {
  return "rank " + std::to_string(world().size - 1);
}

/// Its gain is the design. Its hooks are told how many readings it expects.
struct Hooked {
  std::function<void(int)> on_gain = [](int) {};
  std::function<void(int)> on_anticipate = [](int) {};
  int expected = 0;

  void observe(const mfed::Point&, double, mfed::Fidelity) { ++expected; }
  void anticipate(const mfed::Point&, mfed::Fidelity) { on_anticipate(++expected); }
  double gain(const mfed::Point& x, mfed::Fidelity) const {
    on_gain(expected);
    return x[0];
  }
};

std::string failure_of_plan(const Hooked& model, const mfed::Options& options = {.count = 4},
                            const mfed::Instruments& instruments = two_instruments()) {
  return failure_of([&] { mfed::mpi::plan(everyone(), model, counting(9), instruments, options); });
}

/// Throws on the last rank, once that many readings are expected.
template <class E>
std::function<void(int)> thrower(int when, const E& error) {
  return [=](int expected) {
    if (world().is_last() && expected == when) {
      throw error;
    }
  };
}

TEST_CASE("an exception on one rank reaches all with its type, message and rank") {
  const std::string where = last_rank() + ": ";
  for (const int when : {0, 1, 3}) {
    CHECK(failure_of_plan({.on_gain = thrower(when, mfed::NumericalError("diverged"))}) ==
          "NumericalError: " + where + "diverged");
  }
  CHECK(failure_of_plan({.on_anticipate = thrower(2, mfed::InputError("refused"))}) ==
        "InputError: " + where + "refused");
  CHECK(failure_of_plan({.on_gain = thrower(1, std::out_of_range("no file"))}) ==
        "Error: " + where + "no file");
  CHECK_THAT(failure_of_plan({.on_gain = thrower(1, 7)}), says("Error: " + where + "something"));

  const auto fail = thrower(4, mfed::Error("no licence"));
  const auto progress = [&](const mfed::Progress& now) {
    fail(static_cast<int>(now.picks));
    return true;
  };
  CHECK(failure_of_plan({}, {.count = 4, .on_progress = progress}) ==
        "Error: " + where + "no licence");
  const auto cost = [&](const mfed::Point& x, mfed::Fidelity) {
    fail(static_cast<int>(x[0]));
    return 1.0;
  };
  CHECK(failure_of_plan({}, {.count = 4}, {{.cost = cost}}) == "Error: " + where + "no licence");
  CHECK(failure_of_plan({}) == "nothing");
}

TEST_CASE("the rank that failed keeps its own exception, nested") {
  bool nested = false;
  try {
    mfed::mpi::plan(everyone(), Hooked{.on_gain = thrower(0, std::out_of_range("no file"))},
                    counting(9), two_instruments(), {.count = 1});
  } catch (const mfed::Error& error) {
    try {
      std::rethrow_if_nested(error);
    } catch (const std::out_of_range&) {
      nested = true;
    }
  }
  CHECK(nested == world().is_last());
}

TEST_CASE("a criterion's bad gains are refused, by their place in the whole table") {
  const auto failure = [](const AnyCriterion& criterion) {
    return failure_of(
        [&] { mfed::mpi::score(everyone(), Process({}), counting(9), {{}}, {}, criterion); });
  };
  CHECK_THAT(failure([](const Process&, const mfed::Points& x, std::span<const mfed::Fidelity>) {
               return mfed::Gains{.value = (x.array() - 7).inverse()};
             }),
             says("NumericalError: rank") && says("the gain of candidate 7 "));
  CHECK_THAT(failure([](const Process&, const mfed::Points&, std::span<const mfed::Fidelity>) {
               return mfed::Gains{};
             }),
             says("InputError: rank 0: the table of gains is 0 x 0"));
  CHECK_THAT(failure_of([] {
               mfed::mpi::suggest(everyone(), Process({}), counting(9), {{}}, {.budget = 0.5});
             }),
             says("InputError: rank 0: The cheapest experiment costs 1"));
}

TEST_CASE("a callback that only one rank has stops all") {
  mfed::Options options{.count = 5};
  if (world().is_last()) {
    options.on_progress = [](const mfed::Progress& now) { return now.picks < 2; };
  }
  const mfed::Plan plan = mfed::mpi::plan(everyone(), Process({}), counting(9), {{}}, options);
  CHECK(plan.picks.size() == 2);
  CHECK(plan.stop == mfed::Stop::callback);
}

TEST_CASE("ranks that are given different inputs are told which") {
  struct Inputs {
    Process model{{}};
    Eigen::MatrixXd candidates = counting(9);
    mfed::Instruments instruments = two_instruments();
    mfed::Options options{.count = 2};
    bool suggests = false;
  };
  const auto check = [](const std::string& message, const std::function<void(Inputs&)>& change) {
    Inputs in;
    if (world().is_last()) {
      change(in);
    }
    const std::string failure = failure_of([&] {
      if (in.suggests) {
        mfed::mpi::suggest(everyone(), in.model, in.candidates, in.instruments, in.options);
      } else {
        mfed::mpi::plan(everyone(), in.model, in.candidates, in.instruments, in.options);
      }
    });
    CHECK_THAT(failure, says(world().size > 1 ? message : "nothing"));
  };
  check("InputError: ranks 0 and " + std::to_string(world().size - 1) + " were given different",
        [](Inputs& in) { in.candidates = counting(4); });
  check("different candidates", [](Inputs& in) { in.candidates(5) += 1e-9; });
  check("different instruments or costs", [](Inputs& in) { in.instruments[1].cost = 3; });
  check("different instruments or costs", [](Inputs& in) { in.instruments[0].zeta = 0.5; });
  check("different options", [](Inputs& in) { in.options.count = 3; });
  check("different options", [](Inputs& in) { in.options.excluded = {{1}}; });
  check("different models", [](Inputs& in) { in.model.observe(Eigen::VectorXd::Ones(1), 0.0); });
  check(last_rank() + " is out of step", [](Inputs& in) { in.suggests = true; });
}

TEST_CASE("MPI must be running, and the communicator real") {
  CHECK_THAT(world().too_early, says("InputError: MPI is not initialised"));
  CHECK_THAT(failure_of([] { mfed::mpi::suggest(MPI_COMM_NULL, Process({}), counting(2), {{}}); }),
             says("InputError: the communicator is MPI_COMM_NULL"));
}

TEST_CASE("the user's messages and groups are left alone") {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, everyone(), &request);
  CHECK(mfed::mpi::plan(everyone(), Hooked{}, counting(9), {{}}, {.count = 2}).gain == 16);
  MPI_Send(&world().rank, 1, MPI_INT, (world().rank + 1) % world().size, 0, everyone());
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK((received + 1) % world().size == world().rank);

  const int parity = world().rank % 2;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(everyone(), parity, 0, &group);
  CHECK(mfed::mpi::plan(group, Hooked{}, counting(5 + parity), {{}}, {.count = 1}).gain ==
        4 + parity);
  MPI_Comm_free(&group);
}

}  // namespace test::failure_test
