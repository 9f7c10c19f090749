/// @file
/// The one copy of a Study's slow parts that the programs, examples and tests share.
#include "mfed/workflow/compiled.hpp"

namespace mfed::detail {
MFED_DETAIL_STUDY_PARTS(template)
}  // namespace mfed::detail
