/// @file
/// Saves and loads what is learnt after training: a stream in mid-course, and a label posterior.
/// Either goes on as if it had not been stopped. A save replaces its file atomically.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "mfed/ecbnn/labelling/label_posterior.hpp"
#include "mfed/io/atomic_write.hpp"
#include "mfed/io/ecbnn_filter.hpp"

namespace mfed::detail {

inline constexpr FileKind kStreamFile{"MFEDSTRM", 1, "stream"};
inline constexpr FileKind kPosteriorFile{"MFEDLABL", 1, "label posterior"};

/// A stream's file holds its model's checksum and its options, and then arrays whose sizes follow
/// from those.
struct StreamParts {
  template <std::same_as<ecbnn::Stream<>> Stream>
  static std::string encode(const Stream& stream) {
    std::string bytes = begin_file(kStreamFile);
    put_number(bytes, checksum_of(stream.model()));
    put_number(bytes, stream.options_.seed);
    put_part(bytes, stream.options_.domain == ecbnn::Domain::source);
    put_part(bytes, stream.options_.filter);
    for_each_part(stream, [&]<class Number>(std::span<Number> numbers) {
      put_array<StoredAs<std::remove_const_t<Number>>>(bytes, numbers, "stream's state");
    });
    return seal_file(std::move(bytes));
  }

  template <std::same_as<float> T>
  static ecbnn::Stream<T> decode(std::string_view bytes, const ecbnn::Model<T>& model) {
    ByteReader reader = open_file(bytes, kStreamFile);
    if (reader.number<std::uint32_t>() != checksum_of(model)) {
      reject("it was saved from a stream of another model");
    }
    ecbnn::StreamOptions options{reader.number<std::uint64_t>()};
    options.domain =
        reader.number<std::int64_t>() != 0 ? ecbnn::Domain::source : ecbnn::Domain::target;
    reader.part(options.filter);
    ecbnn::Stream<T> stream(model, options);
    for_each_part(stream, [&]<class Number>(std::span<Number> numbers) {
      std::vector<Number> stored;
      reader.array<StoredAs<Number>>(stored, "numbers of state");
      if (stored.size() != numbers.size()) {
        reject("it holds ", stored.size(), " numbers where this model's stream has ",
               numbers.size());
      }
      if constexpr (std::is_integral_v<Number>) {
        check_within("a count in it", stored.front(), 0, Index{1} << 62U);
      }
      std::ranges::copy(stored, numbers.begin());
    });
    reader.finish();
    stream.filter_.classes().check();
    return stream;
  }

 private:
  static std::uint32_t checksum_of(const ecbnn::Model<>& model) {
    std::string bytes(to_string(model.architecture().method));
    put_array<float>(bytes, model.parameters().values, "parameters");
    put_array<float>(bytes, model.parameters().statistics, "statistics");
    put_array<double>(bytes, model.scaling().centre, "centres");
    put_array<double>(bytes, model.scaling().spread, "spreads");
    put_part(bytes, model.architecture().chunk);
    put_part(bytes, model.architecture().pace);
    put_drift(bytes, drift_of(model));
    return crc32_of(bytes);
  }

  template <class Stream, class Visit>
  static void for_each_part(Stream& stream, const Visit& visit) {
    visit(std::span(&stream.frames_, 1));
    visit(entries_of(stream.memory_));
    visit(entries_of(stream.history_));
    visit(entries_of(stream.sum_));
    Filter::for_each_part(stream.filter_, visit);
    Adapter<float>::for_each_part(stream.adapter_, visit);
  }
};

/// A posterior's file holds its kind, its effective sample size, and then its parts.
struct PosteriorParts {
  template <std::same_as<ecbnn::LabelPosterior> Posterior>
  static std::string encode(const Posterior& posterior) {
    std::string bytes = begin_file(kPosteriorFile);
    put_part(bytes, posterior.particles_.index());
    put_part(bytes, posterior.sample_size_);
    std::visit(
        [&]<class Kind>(const Kind& own) {
          Kind::for_each_part(own, [&](const auto& part) { put_part(bytes, part); });
        },
        posterior.particles_);
    return seal_file(std::move(bytes));
  }

  template <class Posterior = ecbnn::LabelPosterior>
  static Posterior decode(std::string_view bytes) {
    ByteReader reader = open_file(bytes, kPosteriorFile);
    const auto kind = reader.number<std::int64_t>();
    check_within("its kind", kind, 0, 2);
    double sample_size = 0;
    reader.part(sample_size);
    const auto read = [&]<class Kind>(Kind own) -> Posterior {
      Kind::for_each_part(own, [&](auto& part) { reader.part(part); });
      reader.finish();
      if (!own.sound()) {
        reject("its parts do not fit together");
      }
      return Posterior(std::move(own));
    };
    Posterior posterior = kind == 0   ? read(LastLayer())
                          : kind == 1 ? read(StreamParticles())
                                      : read(WeighedLayers());
    posterior.sample_size_ = sample_size;
    return posterior;
  }
};

}  // namespace mfed::detail

namespace mfed::ecbnn {

/// Writes the stream's history and its filter's state, but not its model.
template <std::same_as<float> T>
void save_stream(const Stream<T>& stream, const std::filesystem::path& path) {
  atomic_write(path, detail::StreamParts::encode(stream));
}

/// `model` must be the one that the saved stream ran, and must outlast the result.
template <std::same_as<float> T>
Stream<T> load_stream(const Model<T>& model, const std::filesystem::path& path) {
  return detail::load_file(path, detail::kStreamFile, [&](std::string_view bytes) {
    return detail::StreamParts::decode(bytes, model);
  });
}

template <std::same_as<float> T>
Stream<T> load_stream(const Model<T>&& model, const std::filesystem::path& path) = delete;

/// Writes the posterior with every label that it has taken.
inline void save_posterior(const LabelPosterior& posterior, const std::filesystem::path& path) {
  atomic_write(path, detail::PosteriorParts::encode(posterior));
}

inline LabelPosterior load_posterior(const std::filesystem::path& path) {
  return detail::load_file(path, detail::kPosteriorFile, detail::PosteriorParts::decode<>);
}

}  // namespace mfed::ecbnn
