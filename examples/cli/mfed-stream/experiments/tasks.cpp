#include "mfed-stream/experiments/tasks.hpp"

#include <memory>

#include "mfed-stream/data/data.hpp"
#include "mfed/ecbnn/data/growing_circle.hpp"
#include "support/common.hpp"

namespace stream {
namespace {

namespace fs = std::filesystem;

fs::path inner_folder(const fs::path& folder, const std::string& name) {
  if (folder.empty()) {
    support::reject("this experiment needs --data, the folder that holds ", name, "/");
  }
  return fs::is_directory(folder / name) ? folder / name : folder;
}

fs::path plain_or_gzipped(const fs::path& path) {
  return fs::exists(path) ? path : fs::path(path) += ".gz";
}

support::LabelledImages read_mnist(const fs::path& folder, const std::string& part) {
  return {support::read_array(plain_or_gzipped(folder / "mnist" / (part + "-images-idx3-ubyte"))),
          support::read_array(plain_or_gzipped(folder / "mnist" / (part + "-labels-idx1-ubyte")))};
}

Task circle_task() {
  using ecbnn::Domain;
  Task task{.title = "Growing Circle",
            .note =
                "Accuracy of frames. 'cold' is frames 80-89 from an empty history, and 'warm' "
                "is the same frames after frames 50-79.",
            .training = {{ecbnn::growing_circle(Domain::source, 4000, 1),
                          ecbnn::growing_circle(Domain::target, 4000, 1)}}};
  const ecbnn::Sequences held_out = ecbnn::growing_circle(Domain::target, 500, 2);
  task.tests = {{"source", ecbnn::growing_circle(Domain::source, 500, 2), Domain::source},
                {"target", held_out, Domain::target, 50},
                {"cold", held_out.part(500, 30, 10), Domain::target, 80},
                {"warm", held_out, Domain::target, 50, 30}};
  task.architecture.width = 32;
  task.options = {.steps = 3000, .rate = 5e-3};
  return task;
}

Task digits_task(const fs::path& folder, bool crop) {
  const fs::path root = inner_folder(folder, "digits");
  const DigitFormat mnist{0, 255, crop ? 4 : 0};
  const auto usps = [&](const std::string& name, Index length) {
    return rotating(support::read_usps(plain_or_gzipped(root / "usps" / name)), {-1, 1}, 50,
                    length);
  };
  Task task{
      .title = "Rotating digits, MNIST to USPS",
      .note =
          "Accuracy of frames, on the first 2,000 MNIST test images and all of USPS's. "
          "'beyond' is the out-of-domain frames 90-109, from an empty history.",
      .training = {{rotating(read_mnist(root, "train"), mnist, 0, 40), usps("zip.train", 40)}}};
  const ecbnn::Sequences held_out = usps("zip.test", 60);
  task.tests = {{"source", rotating(read_mnist(root, "t10k"), mnist, 0, 40).part(2000, 0, 40),
                 ecbnn::Domain::source},
                {"target", held_out.part(held_out.count, 0, 40), ecbnn::Domain::target, 50},
                {"beyond", held_out.part(held_out.count, 40, 20), ecbnn::Domain::target, 90}};
  task.architecture = architecture_for(held_out.shape);
  task.options = options_for(held_out.shape);
  return task;
}

Task views_task(const fs::path& folder) {
  const fs::path root = inner_folder(folder, "multiview");
  Frames frames = read_frames(root / "sequences.npy");
  attach_labels(frames, root / "labels.npy");
  const ecbnn::Sequences& all = frames.data;
  const support::Array views = support::read_array(root / "views.npy");
  const support::Array people = support::read_array(root / "subjects.npy");
  if (std::ssize(views) != all.count || std::ssize(people) != all.count) {
    support::reject("views.npy has ", views.size(), " entries and subjects.npy ", people.size(),
                    ", but there are ", all.count, " sequences");
  }
  const auto pick = [&](bool held_out, double first, double last) {
    return chosen(all, [&](Index sequence) {
      const auto i = static_cast<std::size_t>(sequence);
      return (people.at(i) >= 6) == held_out && views.at(i) >= first && views.at(i) <= last;
    });
  };
  Task task{
      .title = "Views, torso to limbs (a stand-in for lip reading)",
      .note =
          "These are body-worn inertial sensors, not lips and not video: only the "
          "protocol is the paper's. Frames vote for their sequence's class. People 0-5 "
          "train and people 6-7 test.",
      .training = {{pick(false, 0, 0), pick(false, 1, 4)}},
      .tests = {{"source", pick(true, 0, 0), ecbnn::Domain::source}, {"target", pick(true, 1, 4)}},
      .options = {.steps = 1000},
      .voting = true};
  double view = 1;
  for (const char* name : {"right arm", "left arm", "right leg", "left leg"}) {
    task.tests.push_back({name, pick(true, view, view)});
    ++view;
  }
  return task;
}

}  // namespace

Task load_task(const std::string& name, const fs::path& folder, bool crop) {
  return name == "circle"      ? circle_task()
         : name == "digits"    ? digits_task(folder, crop)
         : name == "drift"     ? gas_task(inner_folder(folder, "drift"))
         : name == "gaussians" ? gaussians_task()
                               : views_task(folder);
}

ecbnn::Sequences chosen(const ecbnn::Sequences& all, const std::function<bool(Index)>& wanted) {
  const auto rows = std::make_shared<std::vector<Index>>();
  std::vector<Index> lengths;
  for (Index i = 0; i < all.count; ++i) {
    if (wanted(i)) {
      rows->push_back(i);
      lengths.push_back(all.length_of(i));
    }
  }
  return {std::ssize(*rows),
          all.length,
          all.shape,
          [rows, read = all.read](Index i, Index t, std::span<double> frame) {
            read(support::at(*rows, i), t, frame);
          },
          [rows, label = all.label](Index i, Index t) { return label(support::at(*rows, i), t); },
          lengths};
}

ecbnn::Sequences thinned(const ecbnn::Sequences& all, Index most) {
  return chosen(all, [&](Index i) { return i * most % all.count < most; });
}

}  // namespace stream
