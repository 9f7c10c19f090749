/// @file
/// Pins of the names that plan rounds of cuts and map a tissue.
#include "mfed/tissue.hpp"
#include "released/pins.hpp"

namespace test::tissue_pins_test {

using namespace pins;
using Spots = std::vector<Index>;

extern const mfed::Slices kSlices;
extern const mfed::SlicePlan kPlan;
extern const mfed::TissueStudy kStudy;

GIVES(double, mfed::Technology::spot_size);
GIVES(Eigen::ArrayXi, std::declval<const mfed::Slices&>().sides_of(mfed::Plane()));

COMPILES(mfed::TissueSpec{.lengthscale = std::optional<double>(),
                          .noise_variance = std::optional<double>(),
                          .shape = std::optional<mfed::KernelShape>(),
                          .features = kMatrix});
COMPILES(mfed::CutRequest{.count = std::optional<Index>(),
                          .budget = std::optional<double>(),
                          .criterion = mfed::CutCriterion::variance,
                          .parallel = Only<bool>(),
                          .withdrawn = Spots()});
COMPILES(mfed::CutCriterion::gain);

COMPILES(mfed::TissueStudy(kSlices, mfed::Technologies()));
COMPILES(mfed::TissueStudy(kSlices, mfed::Technologies(), mfed::TissueSpec()));
COMPILES(std::declval<mfed::TissueStudy&>().tell(kPlan.picks, kMatrix));
GIVES(mfed::SlicePlan, kStudy.ask(mfed::CutRequest()));
GIVES(const std::vector<mfed::SlicePick>&, kStudy.cuts());
GIVES(mfed::TissueMap, kStudy.map());
GIVES(mfed::TissueMap, kStudy.map(Spots()));
GIVES(VectorXd, kStudy.variance_left());
GIVES(VectorXd, kStudy.variance_left(Spots()));
GIVES(std::vector<mfed::GeneFit>, kStudy.fits());
GIVES(mfed::TissueAccuracy, kStudy.accuracy(kMatrix));
GIVES(mfed::SliceBaseline, kStudy.even_baseline(kMatrix, std::uint64_t()));
GIVES(mfed::SliceBaseline, kStudy.random_baseline(kMatrix, std::uint64_t()));

GIVES(Eigen::MatrixXd, mfed::TissueMap::mean);
GIVES(Eigen::MatrixXd, mfed::TissueMap::sd);

GIVES(Index, mfed::GeneFit::revealed);
GIVES(double, mfed::GeneFit::lengthscale);
GIVES(double, mfed::GeneFit::noise_variance);
GIVES(bool, mfed::GeneFit::exact);

GIVES(std::optional<double>, mfed::MapError::all);
GIVES(std::optional<double>, mfed::MapError::unrevealed);
GIVES(mfed::MapError, mfed::TissueAccuracy::error);
GIVES(std::vector<mfed::MapError>, mfed::TissueAccuracy::genes);
GIVES(double, mfed::TissueAccuracy::variance_left);
GIVES(Index, mfed::TissueAccuracy::spots);

GIVES(std::optional<double>, mfed::SliceBaseline::error);
GIVES(double, mfed::SliceBaseline::error_sd);
GIVES(double, mfed::SliceBaseline::variance_left);
GIVES(double, mfed::SliceBaseline::cost);
GIVES(int, mfed::SliceBaseline::trials);
GIVES(std::vector<mfed::SlicePick>, mfed::SliceBaseline::cuts);

GIVES(Eigen::MatrixXd, mfed::stain_features(kMatrix, std::vector<std::uint8_t>(), Index()));
GIVES(Eigen::MatrixXd, mfed::section_features(kMatrix, kMatrix, kMatrix));

}  // namespace test::tissue_pins_test
