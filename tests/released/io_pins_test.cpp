/// @file
/// Pins of the names in mfed/io.hpp that came with Study.
#include "mfed/io.hpp"
#include "released/pins.hpp"

namespace test::io_pins_test {

GIVES(void, mfed::atomic_write(std::filesystem::path(), std::string_view()));
GIVES(void, mfed::check_writable(std::filesystem::path()));

namespace ecbnn = mfed::ecbnn;
extern const ecbnn::Stream<> kStream;
extern const ecbnn::LabelPosterior kPosterior;
GIVES(void, ecbnn::save_stream(kStream, "file"));
GIVES(ecbnn::Stream<>, ecbnn::load_stream(kStream.model(), "file"));
GIVES(void, ecbnn::save_posterior(kPosterior, "file"));
GIVES(ecbnn::LabelPosterior, ecbnn::load_posterior("file"));

GIVES(nlohmann::json, mfed::parse_json(std::string_view()));

using pins::Index;
extern const mfed::JsonField kField;
COMPILES(mfed::JsonField(kField.json(), "key", "file"));
static_assert(mfed::JsonField::kAnyLength == -1);
GIVES(std::string, kField.name());
GIVES(void, kField.refuse("why"));
GIVES(void, kField.must_be("over ", 1));
GIVES(int, kField.blame(std::declval<int (&)()>()));
GIVES(mfed::JsonField, kField["key"]);
GIVES(std::optional<mfed::JsonField>, kField.find("key"));
GIVES(Index, kField.length(2));
GIVES(mfed::JsonField, kField.entry(0));
GIVES(std::string, kField.text());
GIVES(Index, kField.choice({"a", "b"}));
GIVES(void, kField.expect("a"));
GIVES(bool, kField.flag());
GIVES(double, kField.number() + kField.positive() + kField.not_negative());
GIVES(int, kField.whole<int>(0, 9));
GIVES(Eigen::VectorXd, kField.numbers(2));
GIVES(Eigen::MatrixXd, kField.matrix(2, 2));

}  // namespace test::io_pins_test
