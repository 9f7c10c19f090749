/// @file
/// Saves and loads an ECBNN of floats, alone or with the state of its training. A save replaces its
/// file atomically. A load that fails throws an InputError naming the file and the reason.
///
/// The contents are the length of a JSON header (4 bytes), the header, and arrays. Version 2 adds
/// the scaling's limits and the filter after the statistics, two numbers before a checkpoint's
/// arrays, and its header has two more settings and any features' names.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "mfed/ecbnn/train/checkpoint.hpp"
#include "mfed/io/atomic_write.hpp"
#include "mfed/io/ecbnn_filter.hpp"
#include "mfed/io/json_field.hpp"

namespace mfed::detail {

template <class Options>
nlohmann::json settings_to_json(Options options) {
  nlohmann::json object;
  for_each_setting(options,
                   [&](const char* name, auto value, double, double) { object[name] = value; });
  return object;
}

template <class Options>
Options settings_from_json(const saved::Field& object) {
  constexpr std::array<std::string_view, 2> kNewer{"pace", "reconstruction"};  // Than version 1.
  Options options;
  for_each_setting(options, [&]<class Value>(const char* name, Value& value, double, double) {
    if (std::ranges::count(kNewer, name) > 0 && !object.json().contains(name)) {
      return;
    }
    if constexpr (std::is_same_v<Value, bool>) {
      value = object[name].flag();
    } else if constexpr (std::is_integral_v<Value>) {
      value = object[name].whole();
    } else {
      value = object[name].number();
    }
  });
  check_settings(options);
  return options;
}

/// Calls `visit(array, name)` for the float arrays of a training state, in the file's order.
template <class State, class Visit>
void for_each_training_array(State& state, const Visit& visit) {
  visit(state.memory, "stream states");
  visit(state.critics, "critics' parameters");
  visit(state.source_encoder, "source encoder's parameters");
  for (auto* adam : {&state.optimiser, &state.critic_optimiser}) {
    visit(adam->first, "first moments");
    visit(adam->second, "second moments");
  }
}

inline nlohmann::json ecbnn_header(const ecbnn::Model<>& model,
                                   const ecbnn::Checkpoint<>* training) {
  const ecbnn::Architecture& a = model.architecture();
  nlohmann::json header;
  header["method"] = std::string(to_string(a.method));
  header["frame_width"] = a.frame.width;
  header["frame_height"] = a.frame.height;
  header["classes"] = a.classes;
  header["horizon"] = model.scaling().horizon;
  if (const Framing& framing = model.scaling().framing; framing.shape.image()) {
    header["framing"] = {{"background", framing.background},
                         {"radius", framing.radius},
                         {"contrast", framing.contrast}};
  }
  if (!model.scaling().names.empty()) {
    header["names"] = model.scaling().names;
  }
  header["architecture"] = settings_to_json(a);
  header["layout"] = model.parameters().layout();
  if (training != nullptr) {
    nlohmann::json& part = header["training"] = settings_to_json(training->options);
    part["seed"] = training->options.seed;
    part["step"] = training->state.step;
    part["progress"] = training->state.progress;
    part["seconds"] = training->state.seconds;
    part["fingerprint"] = training->state.fingerprint;
  }
  return header;
}

inline std::string encode_ecbnn(const ecbnn::Model<>& model, const ecbnn::Checkpoint<>* training) {
  const std::string header =
      ecbnn_header(model, training).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  check_within<std::size_t>("the length of the header", header.size(), 2, kMaxEcbnnHeaderBytes);
  std::string bytes = begin_file(kEcbnnFile);
  put_number(bytes, static_cast<std::uint32_t>(header.size()));
  bytes += header;
  put_array<double>(bytes, model.scaling().centre, "centres");
  put_array<double>(bytes, model.scaling().spread, "spreads");
  put_array<float>(bytes, model.parameters().values, "parameters");
  put_array<float>(bytes, model.parameters().statistics, "statistics");
  put_array<double>(bytes, model.scaling().limits, "limits");
  put_drift(bytes, drift_of(model));
  if (training != nullptr) {
    put_part(bytes, training->state.doubts.source);
    put_part(bytes, training->state.doubts.target);
    put_array<std::int64_t>(bytes, training->state.cursors, "stream positions");
    for_each_training_array(training->state, [&](const auto& array, const char* name) {
      put_array<float>(bytes, array, name);
    });
  }
  return seal_file(std::move(bytes));
}

/// Building a network takes memory, so the file must first be large enough to hold one. Whatever
/// its front end, it has a centre for each input, a recurrent matrix and an output layer.
inline void check_claimed_size(const ecbnn::Architecture& a, std::size_t centres,
                               std::size_t parameters) {
  check_architecture(a);
  if (std::cmp_not_equal(centres, a.frame.size())) {
    reject("it claims frames of ", describe(a.frame), ", but holds ", centres, " centres");
  }
  if (std::cmp_less(parameters, a.width * (a.width + a.classes))) {
    reject("it claims a width of ", a.width, " and ", a.classes, " classes, but holds only ",
           parameters, " parameters");
  }
}

inline ecbnn::Model<> decode_model(const saved::Field& header, ByteReader& reader,
                                   std::uint32_t version,
                                   const ecbnn::FrontEndMaker<float>& front_end) {
  auto a = settings_from_json<ecbnn::Architecture>(header["architecture"]);
  a.method = static_cast<ecbnn::Method>(
      header["method"].choice({kMethodNames.begin(), kMethodNames.end()}));
  a.frame = {header["frame_width"].whole(), header["frame_height"].whole()};
  a.classes = header["classes"].whole();
  ecbnn::Scaling scaling{.horizon = header["horizon"].whole()};
  if (header.json().contains("framing")) {
    const saved::Field part = header["framing"];
    scaling.framing = {a.frame, part["background"].number(), part["radius"].number(),
                       part["contrast"].number()};
  }
  if (header.json().contains("names")) {
    const saved::Field names = header["names"];
    for (Index i = 0; i < names.length(); ++i) {
      scaling.names.push_back(names.entry(i).text());
    }
  }
  reader.array<double>(scaling.centre, "centres");
  reader.array<double>(scaling.spread, "spreads");
  std::vector<float> values;
  std::vector<float> statistics;
  reader.array<float>(values, "parameters");
  reader.array<float>(statistics, "statistics");
  check_claimed_size(a, scaling.centre.size(), values.size());
  if (version > 1) {
    reader.array<double>(scaling.limits, "limits");
  }
  ecbnn::Model<> model(a, std::move(scaling), 0, front_end);
  nn::Parameters<float>& parameters = model.parameters();
  if (header["layout"].json() != nlohmann::json(parameters.layout())) {
    reject("its layers are not those of this front end; load it with the one it was trained with");
  }
  if (values.size() != parameters.values.size() ||
      statistics.size() != parameters.statistics.size()) {
    reject("it holds ", values.size(), " parameters and ", statistics.size(),
           " statistics where its layers have ", parameters.values.size(), " and ",
           parameters.statistics.size());
  }
  if (version > 1) {
    drift_of(model) = read_drift(reader, a);
  }
  parameters.values = std::move(values);
  parameters.statistics = std::move(statistics);
  return model;
}

/// A model alone comes back as a checkpoint whose training is done.
inline ecbnn::Checkpoint<> decode_ecbnn(std::string_view bytes,
                                        const ecbnn::FrontEndMaker<float>& front_end) {
  ByteReader reader = open_file(bytes, kEcbnnFile);
  const std::uint32_t version = version_of(bytes, kEcbnnFile);
  const auto length = reader.number<std::uint32_t>();
  check_within("the length of its header", length, 2, kMaxEcbnnHeaderBytes);
  const nlohmann::json document = parse_json(reader.take(length));
  const saved::Field header(document);
  ecbnn::Checkpoint<> result{decode_model(header, reader, version, front_end), {}, {.progress = 1}};
  if (document.contains("training")) {
    const saved::Field part = header["training"];
    TrainingState<float>& state = result.state;
    result.options = settings_from_json<ecbnn::TrainOptions>(part);
    result.options.seed = part["seed"].whole<std::uint64_t>();
    state.step = part["step"].whole(0, result.options.steps);
    state.optimiser.steps = state.critic_optimiser.steps = state.step;
    state.progress = part["progress"].number();
    state.seconds = part["seconds"].not_negative();
    state.fingerprint = part["fingerprint"].whole<std::uint64_t>();
    check_within("its progress", state.progress, 0, 1);
    if (version > 1) {
      reader.part(state.doubts.source);
      reader.part(state.doubts.target);
    }
    reader.array<std::int64_t>(state.cursors, "stream positions");
    for_each_training_array(state, [&](std::vector<float>& array, const char* name) {
      reader.array<float>(array, name);
    });
  }
  reader.finish();
  return result;
}

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// Writes the model to a file. If that fails, any earlier file is intact.
inline void save(const Model<>& model, const std::filesystem::path& path) {
  atomic_write(path, detail::encode_ecbnn(model, nullptr));
}

/// Likewise, with all that a Trainer needs to resume.
inline void save(const Checkpoint<>& checkpoint, const std::filesystem::path& path) {
  atomic_write(path, detail::encode_ecbnn(checkpoint.model, &checkpoint));
}

/// A file that holds a model alone gives a checkpoint that is `done`, and cannot be resumed.
inline Checkpoint<> load_checkpoint(
    const std::filesystem::path& path,
    const FrontEndMaker<float>& front_end = standard_front_end<float>) {
  return detail::load_file(path, detail::kEcbnnFile, [&](std::string_view bytes) {
    return detail::decode_ecbnn(bytes, front_end);
  });
}

/// Reads either kind of file.
inline Model<> load_model(const std::filesystem::path& path,
                          const FrontEndMaker<float>& front_end = standard_front_end<float>) {
  return load_checkpoint(path, front_end).model;
}

}  // namespace mfed::ecbnn
