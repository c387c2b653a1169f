#ifndef ACCRETE_ENSEMBLE_REPORT_PAGE_H_
#define ACCRETE_ENSEMBLE_REPORT_PAGE_H_

// What the report and the live page are both made of. Users' text reaches a page only as JSON, and
// its scripts make only text nodes of that.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "absl/strings/string_view.h"

namespace accrete {

// A page's own parts, which follow the plotting library and the common ones in web/.
struct PageParts {
  absl::string_view style;
  absl::string_view script;
  // Whether it may make requests, to the server that it came from.
  bool calls_home = false;
};

// A whole HTML document, whose Content-Security-Policy lets only those parts run. The script finds
// `data` in the element with that id.
std::string AssemblePage(const PageParts& parts, const nlohmann::json& data);

// JSON without a '<', so that it may stand inside a page. What is not finite becomes null.
std::string WriteJson(const nlohmann::json& data);

}  // namespace accrete

#endif  // ACCRETE_ENSEMBLE_REPORT_PAGE_H_
